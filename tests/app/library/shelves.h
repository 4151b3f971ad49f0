#pragma once

#include <fmt/core.h>

#include <map>

#include "app/library/local_models.h"
#include "tests/support/lone_home.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

namespace dray::test {

// Files with different titles differ.
inline TinyModel titled(const std::string& title) {
    static const TinyModel kSmall = tinyLlama(Format::Q4_0, 1);
    TinyModel model = kSmall;
    model.keys.set("general.name", title);
    return model;
}

inline TinyModel projector(int64_t width, const std::string& title = "Eyes") {
    TinyModel model{.tensors = {{"v.patch_embd.weight", {8}, Format::F32, std::string(32, '\0')}}};
    model.keys.set("general.architecture", std::string("clip"));
    model.keys.set("general.name", title);
    model.keys.set("clip.vision.projection_dim", width);
    return model;
}

inline std::string hashOf(const std::string& bytes) { return fmt::format("{:064x}", std::hash<std::string>()(bytes)); }

// A home folder, in which models are laid out as other programs lay them out.
struct Shelves {
    using Path = std::filesystem::path;

    Folder home;
    Path cache = home / "hub";
    Path repository = cache / "models--a--m";
    app::Settings settings;

    Shelves() {
        useLoneHome(home.path());
        qputenv("HF_HUB_CACHE", cache.c_str());
    }

    // Adds to the repository a/m a snapshot, which becomes main.
    Path snapshot(char digit, const std::map<std::string, std::string>& files) const {
        const std::string commit(40, digit);
        Path folder = repository / "snapshots" / commit;
        for (const auto& [name, bytes] : files) {
            const Path link = folder / name;
            writeFile(blob(bytes), bytes);
            std::filesystem::create_directories(link.parent_path());
            std::filesystem::create_symlink(blob(bytes).lexically_relative(link.parent_path()), link);
        }
        writeFile(repository / "refs/main", commit);
        return folder;
    }

    Path blob(const std::string& bytes) const { return repository / "blobs" / hashOf(bytes); }

    // `layers` are by the last word of their media type.
    void ollama(const std::string& manifest, const std::map<std::string, std::string>& layers) const {
        std::string list;
        for (const auto& [type, bytes] : layers) {
            writeFile(home / ".ollama/models/blobs" / ("sha256-" + hashOf(bytes)), bytes);
            list += fmt::format(R"({}{{"mediaType": "application/vnd.ollama.image.{}", "digest": "sha256:{}"}})",
                                list.empty() ? "" : ",", type, hashOf(bytes));
        }
        writeFile(home / ".ollama/models/manifests" / manifest, R"({"layers": [)" + list + "]}");
    }

    std::vector<app::LocalModel> list() const { return app::listLocalModels(settings); }

    // Paths are given from the home folder.
    std::string names() const {
        std::string text;
        for (const app::LocalModel& model : list()) {
            text +=
                (model.name.starts_with('/') ? Path(model.name).lexically_relative(home.path()).string() : model.name) +
                ' ';
        }
        return text;
    }

    uint64_t remove(const std::string& name) const { return app::removeModel(app::modelToRemove(settings, name)); }
};

}  // namespace dray::test
