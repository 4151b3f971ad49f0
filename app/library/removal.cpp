#include <algorithm>
#include <array>

#include "app/library/cached_models.h"
#include "app/library/ollama.h"
#include "app/library/resolve.h"
#include "app/library/whereabouts.h"
#include "downloader/cache.h"
#include "downloader/cache_removal.h"
#include "downloader/file_names.h"
#include "downloader/text.h"
#include "inference/formats/model_source.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;
using Names = hub::CacheRemoval::Names;
using Removal = LocalModel::Removal;

// Configuration, vocabularies and the card: of no use without weights.
bool isCompanion(const fs::path& name) {
    constexpr auto kExtensions =
        std::to_array<std::string_view>({".JSON", ".TXT", ".MD", ".MODEL", ".JINJA", ".PY", ".PNG", ".JPG"});
    if (name == ".gitattributes" || name == "LICENSE" || name == "NOTICE") return true;
    return std::ranges::count(kExtensions, hub::upperCase(name.extension().string())) > 0;
}

// A GGUF model's first shard, within its snapshot. Empty for a checkpoint.
fs::path entryOf(const LocalModel& model) {
    const fs::path inner = model.path.lexically_relative(model.repository / "snapshots");
    return inner.empty() ? inner : ggufSetOf(inner.lexically_relative(*inner.begin()));
}

bool answersTo(const FoundModel& found, const hub::ModelName& name) {
    hub::Variant variant{.label = std::string(hub::Variant::kCheckpoint)};
    const fs::path entry = entryOf(found.model);
    if (!found.checkpoint)
        variant = {hub::labelOf((entry.parent_path() / stemOf(entry)).generic_string()), entry.generic_string()};
    for (const fs::path& file : found.files)
        variant.files.push_back({file.lexically_relative(found.root).generic_string()});
    return hub::chooseVariant({&variant, 1}, name, 0) != nullptr;
}

hub::CacheRemoval removalOf(const LocalModel& model) {
    const auto choose = [entry = entryOf(model), isModel = !model.path.empty()](const Names& names, bool downloading) {
        const auto isOwn = [&](const fs::path& name) {
            if (!entry.empty()) return ggufSetOf(name) == entry;
            return isModel && !name.has_parent_path() && name.extension() == ".safetensors";
        };
        const auto isProjector = [](const fs::path& name) { return !ggufSetOf(name).empty() && isProjectorName(name); };
        Names chosen;
        Names left = names;
        const auto take = [&](const auto& goes) {
            std::ranges::copy_if(left, std::inserter(chosen, chosen.end()), goes);
            std::erase_if(left, goes);
        };
        take(isOwn);
        // A download that is under way counts on the shared files that it found.
        if (downloading) return chosen;
        const auto isGgufModel = [](const fs::path& name) { return !ggufSetOf(name).empty() && !isHelperName(name); };
        if (std::ranges::none_of(left, isGgufModel)) take(isProjector);
        if (std::ranges::all_of(left, isCompanion)) take(isCompanion);
        return chosen;
    };
    return {model.repository, choose, model.path.empty()};
}

uint64_t sweep(const LocalModel& model, uint64_t (*action)(const hub::CacheRemoval&)) {
    try {
        return action(removalOf(model));
    } catch (const hub::Error& error) {
        throw Error(Fault::Io, error.what());
    }
}

[[noreturn]] void refuse(const LocalModel& model) {
    std::string way = "Delete it in " + model.origin;
    if (model.origin == kOllama) way = fmt::format("Run `ollama rm {}`", hub::after(model.name, kOllamaPrefix));
    if (model.origin == "llama.cpp")
        way = "Delete " + (model.repository.empty() ? model.path : model.repository).string() + " yourself";
    fail(Fault::BadRequest, "{} belongs to {}, and Dray never changes another application's models. {}.", model.name,
         model.origin, way);
}

LocalModel theOnlyOne(const std::string& argument, const std::vector<FoundModel>& matches) {
    if (matches.empty()) {
        fail(Fault::BadRequest, "\"{}\" is not among Dray's models, so nothing was removed. `dray list` shows them.",
             argument);
    }
    if (matches.size() == 1) return matches.front().model;
    std::string names;
    for (const FoundModel& found : matches) names += "\n  " + found.model.name;
    fail(Fault::BadRequest, "\"{}\" may mean {} models, so nothing was removed. Name one:{}", argument, matches.size(),
         names);
}

LocalModel inCaches(const std::string& argument, const hub::ModelName& name, const std::vector<Cache>& caches) {
    std::vector<fs::path> folders;
    folders.reserve(caches.size());
    for (const Cache& cache : caches) folders.push_back(hub::RepositoryCache(cache.folder, name.repository).folder());
    std::vector<FoundModel> held = findCachedModels(caches, {});
    std::erase_if(held, [&](const FoundModel& found) {
        return found.helper || std::ranges::count(folders, found.model.repository) == 0;
    });
    for (const FoundModel& found : held) {
        if (found.model.name == argument) return found.model;
    }
    std::erase_if(held, [&](const FoundModel& found) { return !answersTo(found, name); });

    // What an interrupted download leaves is not a model yet.
    for (size_t at = 0; held.empty() && name.label.empty() && name.path.empty() && at < caches.size(); ++at) {
        LocalModel remains{.name = name.repository, .removal = Removal::Deletes, .repository = folders[at]};
        if (caches[at].ours && sweep(remains, hub::measure) > 0) return remains;
    }
    return theOnlyOne(argument, held);
}

}  // namespace

LocalModel modelToRemove(const Settings& settings, const std::string& argument) {
    std::error_code ignored;
    if (!fs::exists(argument, ignored)) {
        if (const auto found = findOllamaModel(argument)) return found->model;
        if (const auto name = hubNameOf(argument)) return inCaches(argument, *name, cachesOf(settings));
    }
    const auto isArgument = [&](const fs::path& path) {
        return path == argument || fs::equivalent(path, argument, ignored);
    };
    std::vector<FoundModel> all = findEverywhere(settings);
    std::erase_if(all, [&](const FoundModel& found) {
        if (found.helper) return true;
        if (found.checkpoint) return !isArgument(found.model.path);
        return !isArgument(found.model.path.parent_path()) && std::ranges::none_of(found.files, isArgument);
    });
    for (const FoundModel& found : all) {
        if (found.model.path == argument) return found.model;
    }
    return theOnlyOne(argument, all);
}

uint64_t bytesFreedBy(const LocalModel& model) {
    try {
        return model.removal == Removal::Deletes ? sweep(model, hub::measure) : 0;
    } catch (const Error&) {
        return 0;  // removing it will say why
    }
}

uint64_t removeModel(const LocalModel& model) {
    if (model.removal == Removal::None) refuse(model);
    return model.removal == Removal::Deletes ? sweep(model, hub::carryOut) : 0;
}

void forgetModel(Settings& settings, const LocalModel& model) {
    std::erase_if(settings.addedModelPaths, [&](const fs::path& added) {
        const bool ofCheckpoint =
            ggufSetOf(added).empty() && added.has_extension() && added.parent_path() == model.path;
        return ofCheckpoint || firstShardOf(added) / "" == firstShardOf(model.path) / "";
    });
    settings.projectors.erase(model.name);
    if (settings.addedModelPaths.empty()) return settings.forgottenModelPaths.clear();
    if (std::ranges::count(settings.forgottenModelPaths, model.path) == 0)
        settings.forgottenModelPaths.push_back(model.path);
}

}  // namespace dray::app
