#include "inference/formats/model_source.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "inference/core/error.h"
#include "inference/platform/file.h"

namespace dray {
namespace {

namespace fs = std::filesystem;

std::string lowered(std::string text) {
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return text;
}

bool isCompanion(const fs::path& file) {
    const std::string name = lowered(file.filename().string());
    return isProjectorName(file) || name.starts_with("imatrix") || name.starts_with("mtp-");
}

ModelSource openFolder(const fs::path& folder) {
    std::error_code ignored;
    const bool hasTensors = !filesIn(folder, ".safetensors").empty();
    if (hasTensors && fs::exists(folder / "config.json", ignored)) return openCheckpoint(folder);

    std::map<std::string, fs::path> models;  // by the name of their first shard
    for (const fs::path& file : filesIn(folder, ".gguf")) {
        if (!isCompanion(file)) models.emplace(firstShardOf(file).filename().string(), file);
    }
    if (models.size() == 1) return openGgufSet(models.begin()->second);
    if (models.size() > 1) {
        fail(Fault::BadRequest, "{} holds {} models, such as {} and {}. Name one of them.", folder.string(),
             models.size(), models.begin()->first, std::next(models.begin())->first);
    }
    if (hasTensors) return openCheckpoint(folder);
    if (!filesIn(folder, ".bin").empty() || !filesIn(folder, ".pth").empty()) {
        fail(Fault::Unsupported, "{} holds PyTorch pickle files. Dray reads safetensors and GGUF.", folder.string());
    }
    fail(Fault::BadFile, "{} holds no model: it has no .gguf or .safetensors file.", folder.string());
}

}  // namespace

bool isProjectorName(const fs::path& file) {
    return lowered(file.filename().string()).find("mmproj") != std::string::npos;
}

std::vector<fs::path> filesIn(const fs::path& folder, std::string_view extension) {
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
        const fs::path& file = entry->path();
        if (lowered(file.extension().string()) == extension && !file.filename().string().starts_with('.')) {
            files.push_back(file);
        }
    }
    if (error) fail(Fault::Io, "Cannot list {}: {}.", folder.string(), error.message());
    std::ranges::sort(files);
    return files;
}

std::vector<fs::path> filesOf(const ModelSource& source) {
    std::set<fs::path> files{source.container == Container::Gguf ? source.path : source.folder / "config.json"};
    if (source.container == Container::Checkpoint) {
        for (const fs::path& file : filesIn(source.folder, ".safetensors")) files.insert(file);
    }
    const File* last = nullptr;
    for (const auto& [name, weight] : source.weights) {
        for (const Extent& extent : weight.extents) {
            if (std::exchange(last, extent.file.get()) != extent.file.get()) files.insert(last->path());
        }
    }
    return {files.begin(), files.end()};
}

ModelSource openModel(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return openFolder(path);
    const bool partOfCheckpoint =
        lowered(path.extension().string()) == ".safetensors" || path.filename() == "config.json";
    if (partOfCheckpoint && fs::exists(path, ignored)) {
        return openCheckpoint(path.has_parent_path() ? path.parent_path() : ".");
    }
    return openGgufSet(path);
}

}  // namespace dray
