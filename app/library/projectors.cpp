#include "app/library/projectors.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "app/library/model_index.h"
#include "app/library/whereabouts.h"
#include "app/settings/folders.h"
#include "downloader/text.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;
using Kind = ModelFacts::Kind;

// Publishers vary the case and the punctuation of one name, and put "mmproj" anywhere in it.
std::string essenceOf(std::string_view name) {
    std::string essence = hub::upperCase(name);
    if (const size_t at = essence.find("MMPROJ"); at != std::string::npos) essence.erase(at, 6);
    std::erase_if(essence, [](char c) { return c == '-' || c == '_' || c == '.' || c == ' '; });
    return essence;
}

size_t sharedStart(std::string_view one, std::string_view other) {
    const std::string first = essenceOf(one);
    return std::ranges::mismatch(first, essenceOf(other)).in1 - first.begin();
}

// Nearest first.
std::vector<fs::path> foldersAround(const FoundModel& found) {
    std::vector<fs::path> folders = {found.model.path.parent_path()};
    while (!found.root.empty() && folders.back().native().size() > found.root.native().size()) {
        folders.push_back(folders.back().parent_path());
    }
    return folders;
}

// The GGUF model that `path` is a shard or the folder of, first, and then all that could bear on its pairing.
std::vector<FoundModel> neighbourhoodOf(const fs::path& path, std::vector<FoundModel> all) {
    const auto model = std::ranges::find_if(all, [&](const FoundModel& found) {
        if (found.checkpoint || found.helper) return false;
        return found.model.path == path || found.model.path.parent_path() == path ||
               std::ranges::count(found.files, path) > 0;
    });
    if (model == all.end()) return {};
    std::rotate(all.begin(), model, model + 1);
    const fs::path top = foldersAround(all.front()).back();
    std::erase_if(all, [&](const FoundModel& found) {
        return found.checkpoint || std::ranges::mismatch(top, found.model.path).in1 != top.end();
    });
    return all;
}

}  // namespace

void pairProjectors(std::span<FoundModel> found, std::span<const ModelFacts> facts) {
    std::map<fs::path, std::vector<size_t>> projectors;  // by folder
    std::map<fs::path, std::set<std::string>> titles;    // of the models in or below a folder
    std::vector<size_t> models;
    for (size_t at = 0; at < found.size(); ++at) {
        if (facts[at].kind == Kind::Projector) projectors[found[at].model.path.parent_path()].push_back(at);
        if (facts[at].kind != Kind::Chat || found[at].checkpoint || found[at].helper) continue;
        models.push_back(at);
        for (const fs::path& folder : foldersAround(found[at]))
            titles[folder].insert(essenceOf(facts[at].summary.name));
    }

    for (const size_t at : models) {
        LocalModel& model = found[at].model;
        const bool named = !model.projector.empty();
        const std::string title = essenceOf(facts[at].summary.name);
        std::tuple<bool, int, size_t, bool> best;
        int nearness = 0;
        for (const fs::path& folder : foldersAround(found[at])) {
            --nearness;
            for (const size_t other : projectors[folder]) {
                const fs::path& path = found[other].model.path;
                model.projectors.push_back(path);
                if (named || facts[other].width == 0 || facts[other].width != facts[at].width) continue;
                // Many models have one width. A projector that bears a neighbour's name is that neighbour's.
                const std::string owner = essenceOf(facts[other].summary.name);
                if (owner != title && titles[folder].contains(owner)) continue;
                const std::tuple score(owner == title, nearness,
                                       sharedStart(path.stem().string(), model.path.stem().string()),
                                       facts[other].summary.quantisation == "F16");
                if (model.projector.empty() || score > best) std::tie(model.projector, best) = std::tie(path, score);
            }
        }
    }
}

void settleProjector(LocalModel& model, const Settings& settings) {
    std::error_code ignored;
    const auto offer = [&](const fs::path& path) {
        if (!fs::exists(path, ignored)) return false;
        if (std::ranges::count(model.projectors, path) == 0) model.projectors.push_back(path);
        return true;
    };
    if (!offer(model.projector)) model.projector.clear();
    const auto chosen = settings.projectors.find(model.name);
    if (chosen != settings.projectors.end() && (chosen->second.empty() || offer(chosen->second))) {
        model.projector = chosen->second;
    }
    model.summary.vision = !model.projector.empty();
}

fs::path projectorFor(const fs::path& path, const Settings& settings) {
    std::error_code ignored;
    const bool folder = fs::is_directory(path, ignored);
    const fs::path absolute = fs::absolute(path, ignored).lexically_normal();
    const fs::path whole = absolute.has_filename() ? absolute : absolute.parent_path();
    std::vector<FoundModel> near = neighbourhoodOf(whole, findEverywhere(settings, {}));
    if (near.empty()) near = neighbourhoodOf(whole, findUnder(folder ? whole : whole.parent_path(), 0));
    if (near.empty()) return {};
    // An index holds only what was last asked of it, so the list's is left alone.
    if (near.size() > 1) pairProjectors(near, factsOf(near, stateFile("neighbour-index"), {}));
    settleProjector(near.front().model, settings);
    return near.front().model.projector;
}

}  // namespace dray::app
