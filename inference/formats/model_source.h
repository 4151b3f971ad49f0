#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "inference/formats/metadata.h"
#include "inference/formats/weight.h"

namespace dray {

enum class Container { Gguf, Checkpoint };

// A model's headers, gathered from all its files.
struct ModelSource {
    Container container = Container::Gguf;
    std::filesystem::path path;    // the first shard, or the checkpoint's folder
    std::filesystem::path folder;  // where its other files lie
    // GGUF's keys. For a checkpoint, config.json's, with nested ones joined by dots, after "config.".
    Metadata metadata;
    std::map<std::string, Weight, std::less<>> weights;
    decltype(weights) aside;  // those that an import found to be no part of the language model
    int shards = 0;
    uint64_t bytes = 0;
};

// `path` is a GGUF file, any one shard of a set, or a folder that holds one model. Reads no weights.
ModelSource openModel(const std::filesystem::path& path);

// The two halves of openModel.
ModelSource openGgufSet(const std::filesystem::path& anyShard);
// Where files named "...-TP-N" hold slices of one tensor, they are stacked along a new last axis.
ModelSource openCheckpoint(const std::filesystem::path& folder);

// Those that hold its weights and sizes, sorted.
std::vector<std::filesystem::path> filesOf(const ModelSource& source);

// Adds the keys of a JSON file, if it is there, as those of config.json are added.
void addSettingsFile(const std::filesystem::path& file, const std::string& prefix, Metadata& metadata);

// For "m-00002-of-00009.gguf", the path of "m-00001-of-00009.gguf". Other paths are returned as they are.
std::filesystem::path firstShardOf(const std::filesystem::path& path);

bool isProjectorName(const std::filesystem::path& file);

// The files in `folder` with this extension, in any case, sorted. Hidden files are left out.
std::vector<std::filesystem::path> filesIn(const std::filesystem::path& folder, std::string_view extension);

}  // namespace dray
