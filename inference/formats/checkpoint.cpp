#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "inference/core/error.h"
#include "inference/core/json.h"
#include "inference/formats/container_file.h"
#include "inference/formats/model_source.h"
#include "inference/formats/weight_views.h"

namespace dray {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

void flatten(const json& value, const std::string& key, Metadata& metadata) {
    // Every key repeats the names of the objects round it, so without these memory could grow with the square.
    constexpr size_t kMaxKeyBytes = 512;
    constexpr size_t kMaxKeys = 1 << 18;
    if (key.size() > kMaxKeyBytes || metadata.entries().size() >= kMaxKeys) {
        fail(Fault::BadFile, "config.json is beyond the limits of {} values, and {} bytes in a value's name.", kMaxKeys,
             kMaxKeyBytes);
    }
    const auto allAre = [&](bool (json::*test)() const noexcept) {
        return value.is_array() && std::ranges::all_of(value, [&](const json& entry) { return (entry.*test)(); });
    };
    if (value.is_object()) {
        for (const auto& [name, inner] : value.items()) flatten(inner, fmt::format("{}.{}", key, name), metadata);
    } else if (value.is_boolean()) {
        metadata.set(key, value.get<bool>());
    } else if (value.is_number_integer()) {
        metadata.set(key, value.get<int64_t>());
    } else if (value.is_number()) {
        metadata.set(key, value.get<double>());
    } else if (value.is_string()) {
        metadata.set(key, value.get<std::string>());
    } else if (allAre(&json::is_number_integer)) {
        metadata.set(key, value.get<std::vector<int64_t>>());
    } else if (allAre(&json::is_number)) {
        metadata.set(key, value.get<std::vector<double>>());
    } else if (allAre(&json::is_string)) {
        metadata.set(key, value.get<std::vector<std::string>>());
    }
}

// The index, where there is one, decides: some folders hold a second copy of the weights under other names.
std::vector<fs::path> tensorFiles(const fs::path& folder) {
    std::error_code ignored;
    if (fs::exists(folder / "model.safetensors", ignored)) return {folder / "model.safetensors"};
    const fs::path indexPath = folder / "model.safetensors.index.json";
    if (!fs::exists(indexPath, ignored)) return filesIn(folder, ".safetensors");

    const json index = readJsonFile<json>(indexPath);
    if (!index.contains("weight_map") || !index["weight_map"].is_object()) {
        fail(Fault::BadFile, "{} has no weight_map.", indexPath.string());
    }
    std::set<std::string> names;
    for (const json& entry : index["weight_map"]) names.insert(entry.is_string() ? entry.get<std::string>() : "");
    std::vector<fs::path> files;
    for (const std::string& name : names) {
        if (name.empty() || fs::path(name).has_parent_path()) {
            fail(Fault::BadFile, "{} names \"{}\", which is no file in its folder.", indexPath.string(), name);
        }
        files.push_back(folder / name);
        if (!fs::exists(files.back(), ignored)) {
            fail(Fault::BadFile, "A shard is missing: {}. Download it into the same folder.", files.back().string());
        }
    }
    return files;
}

constexpr std::string_view kRankMark = "-TP-";

// N, for a file "...-TP-N.safetensors": the slices that one GPU of several would load.
std::optional<int> rankOf(const fs::path& file) {
    const std::string stem = file.stem().string();
    const size_t mark = stem.rfind(kRankMark);
    if (mark == std::string::npos) return std::nullopt;
    uint16_t rank = 0;
    const char* end = stem.data() + stem.size();
    const auto parsed = std::from_chars(stem.data() + mark + kRankMark.size(), end, rank);
    return parsed.ec == std::errc() && parsed.ptr == end ? std::optional<int>(rank) : std::nullopt;
}

// A tensor that several files hold a slice of, all under its name.
struct Slices {
    Weight stack(const std::string& name, int ranks) {
        std::vector<Weight> parts;
        for (int rank = 0; rank < ranks; ++rank) {
            const auto found = byRank.find(rank);
            if (found == byRank.end()) {
                const std::string other = anyFile.string();
                fail(Fault::BadFile,
                     "A slice of {} is missing. It belongs in {}{}{:03}.safetensors: download that into the same "
                     "folder.",
                     name, other.substr(0, other.rfind(kRankMark)), kRankMark, rank);
            }
            parts.push_back(std::move(found->second));
        }
        return stacked(parts);
    }

    fs::path anyFile;
    std::map<int, Weight> byRank;
};

void addTensors(ModelSource& source, std::vector<ContainerFile> files) {
    const auto add = [](auto& weights, const auto& key, const Weight& weight, const fs::path& path) {
        if (!weights.emplace(key, weight).second) {
            fail(Fault::BadFile, "{} repeats the tensor {}, which another file holds.", path.string(), weight.name);
        }
    };
    std::map<std::string, Slices> sliced;
    int ranks = 0;
    for (ContainerFile& next : files) {
        const ContainerFile file = std::move(next);
        const fs::path& path = file.path;
        const std::optional<int> rank = rankOf(path);
        ranks = std::max(ranks, rank.value_or(0) + 1);
        source.bytes += file.bytes;
        ++source.shards;
        for (const Weight& weight : file.weights) {
            if (rank) {
                Slices& slices = sliced[weight.name];
                slices.anyFile = path;
                add(slices.byRank, *rank, weight, path);
            } else {
                add(source.weights, weight.name, weight, path);
            }
        }
    }
    for (auto& [name, slices] : sliced) add(source.weights, name, slices.stack(name, ranks), slices.anyFile);
}

ModelSource readConfiguration(const fs::path& folder) {
    std::error_code ignored;
    const fs::path configPath = folder / "config.json";
    if (!fs::exists(configPath, ignored)) {
        fail(Fault::BadFile, "{} has no config.json. Download the whole repository, not only its weights.",
             folder.string());
    }
    const json config = readJsonFile<json>(configPath);
    if (!config.is_object()) fail(Fault::BadFile, "{} should hold a JSON object.", configPath.string());

    ModelSource source{.container = Container::Checkpoint, .path = folder, .folder = folder};
    flatten(config, "config", source.metadata);
    return source;
}

}  // namespace

void addSettingsFile(const fs::path& file, const std::string& prefix, Metadata& metadata) {
    std::error_code ignored;
    if (fs::exists(file, ignored)) flatten(readJsonFile<json>(file), prefix, metadata);
}

ModelSource openCheckpoint(const fs::path& folder) {
    ModelSource source = readConfiguration(folder);
    std::vector<ContainerFile> files;
    for (const fs::path& path : tensorFiles(folder)) files.push_back(readSafetensors(path));
    if (files.empty()) fail(Fault::BadFile, "{} holds no .safetensors file.", folder.string());
    addTensors(source, std::move(files));
    return source;
}

ModelSource joinCheckpoint(const fs::path& folder, std::vector<ContainerFile> tensorFiles) {
    ModelSource source = readConfiguration(folder);
    addTensors(source, std::move(tensorFiles));
    return source;
}

}  // namespace dray
