#include "app/library/whereabouts.h"

#include <algorithm>
#include <map>
#include <set>

#include "app/library/cached_models.h"
#include "app/library/model_index.h"
#include "app/library/ollama.h"
#include "app/library/other_applications.h"
#include "inference/formats/model_source.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

// Tells files apart whatever links, soft or hard, lead to them.
class SeenFiles {
public:
    bool insert(const fs::path& path) {
        std::vector<fs::path>& alike = byStamp_[stampOf(path)];
        std::error_code ignored;
        const auto same = [&](const fs::path& other) { return other == path || fs::equivalent(other, path, ignored); };
        if (std::ranges::any_of(alike, same)) return false;
        alike.push_back(path);
        return true;
    }

private:
    std::map<std::string, std::vector<fs::path>> byStamp_;
};

std::vector<FoundModel> findAdded(const fs::path& path) {
    std::vector<FoundModel> all = findAt(path);
    std::error_code ignored;
    const bool single = !fs::is_directory(path, ignored);
    for (FoundModel& found : all) {
        found.model.origin = "Added";
        found.model.removal = LocalModel::Removal::Forgets;
        found.requested = single || found.model.path == path;
    }
    return all;
}

// A model that was given as one file has its projector beside it.
std::vector<FoundModel> findProjectorsBeside(const std::vector<FoundModel>& models) {
    std::set<fs::path> folders;
    std::vector<FoundModel> projectors;
    for (const FoundModel& model : models) {
        if (!folders.insert(model.root).second) continue;
        for (FoundModel& found : findUnder(model.root, 0)) {
            if (found.helper && isProjectorName(found.model.path)) projectors.push_back(std::move(found));
        }
    }
    return projectors;
}

}  // namespace

std::vector<FoundModel> findEverywhere(const Settings& settings, const std::stop_token& stop) {
    std::vector<FoundModel> all;
    SeenFiles models;
    std::set<fs::path> helpers;  // by path alone, as one file may serve the models of several folders
    const auto take = [&](std::vector<FoundModel> some) {
        for (FoundModel& found : some) {
            const fs::path& path = found.model.path;
            if (found.helper ? helpers.insert(path).second : models.insert(path)) all.push_back(std::move(found));
        }
    };
    take(findCachedModels(cachesOf(settings), stop));
    take(findOllamaModels());
    take(findOtherApplicationsModels());

    std::vector<FoundModel> requested;
    std::vector<FoundModel> inFolders;
    for (const fs::path& path : settings.addedModelPaths) {
        if (stop.stop_requested()) break;
        for (FoundModel& found : findAdded(path)) (found.requested ? requested : inFolders).push_back(std::move(found));
    }
    take(requested);
    for (const fs::path& path : settings.forgottenModelPaths) models.insert(path);
    take(std::move(inFolders));
    take(findProjectorsBeside(requested));
    return all;
}

}  // namespace dray::app
