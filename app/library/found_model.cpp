#include "app/library/found_model.h"

#include <map>

#include "downloader/cache.h"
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

std::optional<hub::Variant> variantNamed(const fs::path& file) {
    const std::string name = firstShardOf(file).stem().string();
    const hub::RepositoryFile whole{name.substr(0, name.rfind("-00001-of-")) + ".gguf"};
    const std::vector<hub::Variant> variants = hub::variantsOf({&whole, 1});
    return variants.empty() ? std::nullopt : std::optional(variants.front());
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
        found.back().helper = !variantNamed(set);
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
    if (ofCheckpoint || isProjectorName(path) || path.stem().string().find("-of-") != std::string::npos) {
        for (const FoundModel& found : findUnder(folder, 0)) {
            if (found.checkpoint ? ofCheckpoint : ggufSetOf(found.model.path) == ggufSetOf(path)) return {found};
        }
    }
    return {foundAt(path, {path}, folder)};
}

}  // namespace dray::app
