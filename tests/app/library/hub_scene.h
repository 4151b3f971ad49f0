#pragma once

#include "app/library/hub_browser.h"
#include "inference/core/units.h"
#include "tests/support/fake_hub.h"
#include "tests/support/lone_home.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

namespace dray::test {

// A stand-in Hub, and a home of its own.
struct HubScene {
    Folder folder;
    FakeHub hub;

    HubScene() {
        useLoneHome(folder / "home");
        hub.use(folder / "hf");
    }

    void publishShards(const std::string& repository, const TinyModel& model, int count) {
        const Folder shelf;
        std::filesystem::create_directory(shelf / "F32");
        writeShards(shelf / "F32", model, count);
        hub.publishFolder(repository, shelf.path());
    }
};

inline Machine machineWith(uint64_t ram, uint64_t gpuBytes = 0) {
    Machine machine{.cores = 4, .totalRam = ram, .availableRam = ram};
    if (gpuBytes > 0) machine.gpus.push_back(imaginedGpu(0, gpuBytes));
    return machine;
}

inline app::Verdict verdictOn(const std::string& name, const Machine& machine = machineWith(16 * kGiB),
                              const std::stop_token& stop = {}) {
    const app::RepositoryPage page = app::readRepository(name);
    return app::judge(page, page.offers.at(page.asked.value_or(0)), machine, {}, stop);
}

// With a header of over a megabyte, nearly all of it the tokenizer's lists.
inline TinyModel wordyLlama(Format format) {
    TinyModel model = tinyLlama(format);
    const auto tokens = model.keys.texts("tokenizer.ggml.tokens");
    std::vector<std::string> more(tokens.begin(), tokens.end());
    while (more.size() < 3000) more.push_back(std::to_string(more.size()) + std::string(500, 'w'));
    model.keys.set("tokenizer.ggml.token_type", std::vector<int64_t>(more.size(), 1));
    model.keys.set("tokenizer.ggml.tokens", more);
    return model;
}

}  // namespace dray::test
