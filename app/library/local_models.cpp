#include "app/library/local_models.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "downloader/cache.h"
#include "downloader/environment.h"
#include "inference/core/error.h"
#include "inference/core/json.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

// Deep enough for publisher/model/quantisation/shard.
constexpr int kSearchDepth = 3;

bool hasChatTemplate(const fs::path& checkpoint) {
    return fs::exists(checkpoint / "chat_template.jinja") || fs::exists(checkpoint / "chat_template.json") ||
           readJsonFile<nlohmann::json>(checkpoint / "tokenizer_config.json").contains("chat_template");
}

// Not a projector, an embedding model or a vocabulary alone.
bool writesText(const ModelSummary& summary) {
    return summary.tensors > 0 && summary.architecture != "clip" &&
           summary.architecture.find("bert") == std::string::npos;
}

std::vector<fs::path> modelsAt(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) return {path};
    const std::vector<hub::RepositoryFile> files = hub::filesUnder(path, kSearchDepth);
    std::set<fs::path> models;
    for (const hub::Variant& variant : hub::variantsOf(files)) {
        if (!variant.isCheckpoint()) models.insert(path / variant.entry);
    }
    for (const hub::RepositoryFile& file : files) {
        if (file.path.ends_with(".safetensors")) models.insert((path / file.path).parent_path());
    }
    return {models.begin(), models.end()};
}

}  // namespace

std::vector<LocalModel> listLocalModels(const Settings& settings, const std::stop_token& stop) {
    std::vector<LocalModel> models;
    std::set<fs::path> seen;
    const auto consider = [&](const std::string& name, const fs::path& path, bool needsTemplate) {
        if (stop.stop_requested()) return;
        try {
            if (needsTemplate && !hasChatTemplate(path)) return;
            if (!seen.insert(fs::canonical(path)).second) return;
            ModelSummary summary = inspectModel(path);
            if (writesText(summary)) models.push_back({name, path, std::move(summary)});
        } catch (const std::runtime_error&) {
            return;  // opening it by name gives the reason
        }
    };

    // Python keeps checkpoints of every kind in the cache. A template marks those that are for chat.
    for (const hub::CachedModel& model : hub::cachedModels(hub::readEnvironment().cache)) {
        consider(model.name, model.path, model.checkpoint);
    }
    for (const fs::path& added : settings.addedModelPaths) {
        if (stop.stop_requested()) break;
        for (const fs::path& path : modelsAt(added)) consider(path.string(), path, false);
    }
    std::ranges::sort(models, {}, &LocalModel::name);
    return models;
}

uint64_t bytesFreedBy(const LocalModel&) { return 0; }

uint64_t removeModel(const LocalModel& model) { fail(Fault::BadRequest, "Dray does not delete {}.", model.name); }

void forgetModel(Settings& settings, const LocalModel& model) { std::erase(settings.addedModelPaths, model.path); }

}  // namespace dray::app
