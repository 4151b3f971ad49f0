#include "app/library/cached_models.h"

#include <map>

#include "downloader/cache.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> pathOf(const std::string& name, std::span<const Cache> caches) {
    const auto parsed = hub::parseModelName(name, {});
    const auto held = parsed ? findInCaches(caches, *parsed, 0) : std::nullopt;
    return held ? std::optional(held->path) : std::nullopt;
}

// A Hub name will do only if it leads back here, and not to a like-named file or another drive's copy.
std::string nameLeadingTo(const fs::path& path, std::initializer_list<std::string> names,
                          std::span<const Cache> caches) {
    for (const std::string& name : names) {
        if (pathOf(name, caches) == path) return name;
    }
    return path.string();
}

std::vector<FoundModel> findInRepository(const hub::RepositoryCache& repository, std::span<const Cache> caches) {
    std::map<fs::path, std::string> whole;
    for (const hub::CachedModel& model : repository.models()) whole[model.path] = model.name;

    std::vector<FoundModel> models;
    std::map<std::string, size_t> places;  // by full name
    for (const fs::path& snapshot : repository.snapshots()) {
        for (FoundModel& found : findUnder(snapshot, hub::kSnapshotDepth)) {
            LocalModel& model = found.model;
            if (found.checkpoint && model.path != snapshot) continue;
            const std::string full =
                repository.name() + (found.checkpoint
                                         ? ':' + std::string(hub::Variant::kCheckpoint)
                                         : '/' + ggufSetOf(model.path).lexically_relative(snapshot).generic_string());
            model.repository = repository.folder();
            model.remedy = full;
            const bool isWhole = whole.contains(model.path);
            if (isWhole) model.name = nameLeadingTo(model.path, {whole[model.path], full}, caches);
            if (!isWhole && !found.checkpoint && !pathOf(full, caches)) model.name = full;
            // An older snapshot's projector still serves the models that only it has.
            const auto [place, isNew] = places.emplace(full, models.size());
            if (isNew || found.helper) {
                models.push_back(std::move(found));
            } else if (isWhole) {
                models[place->second] = std::move(found);
            }
        }
    }
    return models;
}

}  // namespace

std::optional<HeldModel> findInCaches(std::span<const Cache> caches, const hub::ModelName& name, uint64_t budget) {
    for (const Cache& cache : caches) {
        const auto path = hub::RepositoryCache(cache.folder, name.repository).find(name, budget);
        if (path) return HeldModel{cache, *path};
    }
    return std::nullopt;
}

std::vector<FoundModel> findCachedModels(std::span<const Cache> caches, const std::stop_token& stop) {
    std::vector<FoundModel> models;
    for (const Cache& cache : caches) {
        for (const hub::RepositoryCache& repository : hub::repositoriesIn(cache.folder)) {
            if (stop.stop_requested()) return models;
            for (FoundModel& found : findInRepository(repository, caches)) {
                found.model.origin = cache.ours ? "Hugging Face cache" : "llama.cpp";
                found.model.removal = cache.ours ? LocalModel::Removal::Deletes : LocalModel::Removal::None;
                models.push_back(std::move(found));
            }
        }
    }
    return models;
}

}  // namespace dray::app
