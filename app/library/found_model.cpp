#include "app/library/found_model.h"

#include <map>

#include "downloader/cache.h"
#include "downloader/file_names.h"
#include "downloader/text.h"
#include "inference/formats/model_source.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

// Deep enough for publisher/model/quantisation/shard.
constexpr int kSearchDepth = 3;

std::string extensionOf(const fs::path& file) { return hub::upperCase(file.extension().string()); }

FoundModel foundAt(const fs::path& path, std::vector<fs::path> files, const fs::path& root) {
    return {.model = {.name = path.string(), .path = path}, .files = std::move(files), .root = root};
}

}  // namespace

fs::path ggufSetOf(const fs::path& file) { return extensionOf(file) == ".GGUF" ? firstShardOf(file) : fs::path(); }

std::string stemOf(const fs::path& file) { return std::string(hub::readShardName(file.stem().string()).stem); }

bool isHelperName(const fs::path& file) {
    const hub::Role role = hub::roleOf(stemOf(file));
    return role == hub::Role::Projector || role == hub::Role::Helper;
}

std::vector<FoundModel> findUnder(const fs::path& folder, int depth) {
    std::map<fs::path, std::vector<fs::path>> sets;
    std::map<fs::path, std::vector<fs::path>> others;  // by folder
    for (const hub::RepositoryFile& file : hub::filesUnder(folder, depth)) {
        const fs::path path = folder / file.path;
        const fs::path set = ggufSetOf(path);
        (set.empty() ? others[path.parent_path()] : sets[set]).push_back(path);
    }
    std::vector<FoundModel> found;
    for (const auto& [set, shards] : sets) {
        found.push_back(foundAt(shards.front(), shards, folder));
        found.back().helper = isHelperName(set);
    }
    for (const auto& [inner, files] : others) {
        if (std::ranges::count(files, ".SAFETENSORS", extensionOf) == 0) continue;
        if (std::ranges::count(files, inner / "config.json") == 0) continue;
        found.push_back(foundAt(inner, files, folder));
        found.back().checkpoint = true;
    }
    return found;
}

std::vector<FoundModel> findAt(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return findUnder(path, kSearchDepth);
    const fs::path folder = path.parent_path();
    const bool ofCheckpoint = extensionOf(path) == ".SAFETENSORS" || path.filename() == "config.json";
    if (ofCheckpoint || isProjectorName(path) || stemOf(path) != path.stem()) {
        for (const FoundModel& found : findUnder(folder, 0)) {
            if (found.checkpoint ? ofCheckpoint : ggufSetOf(found.model.path) == ggufSetOf(path)) return {found};
        }
    }
    return {foundAt(path, {path}, folder)};
}

}  // namespace dray::app
