#pragma once

#include <random>

#include "downloader/cache.h"
#include "downloader/download.h"
#include "downloader/part_files.h"
#include "tests/support/fake_hub.h"
#include "tests/support/support.h"

namespace dray::test {

constexpr uint64_t kBudget = uint64_t{1} << 40;
constexpr uint64_t kWeightBytes = 1'000'000;

inline std::string noise(size_t size, unsigned seed) {
    std::mt19937_64 random(seed);
    std::vector<uint64_t> words(size / sizeof(uint64_t) + 1);
    for (uint64_t& word : words) word = random();
    return {reinterpret_cast<const char*>(words.data()), size};
}

// A hub with one model, a/m, and an empty cache. It takes one connection, so that a fault's place is certain.
struct Scene {
    uint64_t size;
    Folder folder;
    FakeHub hub;
    std::string weights = noise(size, 1);
    std::string commit = hub.publish("a/m", {{"m-Q4_0.gguf", weights}});
    hub::Environment environment{.cache = folder / "hub",
                                 .endpoint = hub.url(),
                                 .connections = 1,
                                 .rangeBytes = 300'000,
                                 .stallLimit = std::chrono::minutes(2),
                                 .firstRetryDelay = std::chrono::milliseconds(1)};
    std::vector<hub::Progress> reports;

    explicit Scene(uint64_t bytes = kWeightBytes) : size(bytes) { hub.use(folder.path()); }

    std::filesystem::path pull(const std::string& name = "a/m",
                               const std::function<bool(const hub::Progress&)>& stopWhen = {}) {
        std::stop_source stop;
        const auto watch = [&](const hub::Progress& progress) {
            reports.push_back(progress);
            if (stopWhen && stopWhen(progress)) stop.request_stop();
        };
        return download(environment, *hub::parseModelName(name, hub.url()), kBudget, {stop.get_token(), watch});
    }

    bool pullsTheWeights() { return readFile(pull()) == weights; }
    hub::RepositoryCache cache() const { return {environment.cache, "a/m"}; }
    bool isCached() const { return cache().find({"a/m"}, kBudget).has_value(); }

    // The first file that has been begun.
    hub::RepositoryFile begun() const {
        const std::string name = hub::filesUnder(cache().folder() / "blobs", 0).at(0).path;
        return {.size = size, .hash = name.substr(0, name.find('.'))};
    }

    // Leaves a part of the weights in the cache.
    hub::PartFiles pullUpTo(uint64_t bytes) {
        hub.behave({.stallAt = bytes});
        errorOf([&] { pull("a/m", [&](const hub::Progress& progress) { return progress.done == bytes; }); });
        hub.behave({});
        return hub::PartFiles(cache().blobPath(begun()));
    }

    bool reported(const std::string& delay) const {
        return std::ranges::any_of(
            reports, [&](const hub::Progress& progress) { return progress.delay.find(delay) != std::string::npos; });
    }

    std::ptrdiff_t resolves() const {
        return std::ranges::count_if(
            hub.calls(), [](const FakeHub::Call& call) { return call.path.find("/resolve/") != std::string::npos; });
    }
};

}  // namespace dray::test
