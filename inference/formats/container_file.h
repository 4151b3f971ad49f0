#pragma once

#include <filesystem>
#include <vector>

#include "inference/formats/model_source.h"

namespace dray {

// The header of one GGUF or safetensors file. Every weight in it lies within the file.
struct ContainerFile {
    std::filesystem::path path;
    Metadata metadata;
    std::vector<Weight> weights;
    uint64_t bytes = 0;
    // Where a GGUF file has its longest run of the tokenizer's lists, which is most of a header.
    struct Stretch {
        uint64_t offset = 0;
        uint64_t bytes = 0;
    } vocabulary;
};

ContainerFile readGguf(const std::shared_ptr<const File>& file);
ContainerFile readGguf(const std::filesystem::path& path);
ContainerFile readSafetensors(const std::shared_ptr<const File>& file);
ContainerFile readSafetensors(const std::filesystem::path& path);

// A model from headers that were read already, wherever their files are. The shards are in order.
ModelSource joinGgufSet(std::vector<ContainerFile> shards);
// `folder` holds config.json.
ModelSource joinCheckpoint(const std::filesystem::path& folder, std::vector<ContainerFile> tensorFiles);

// Explains a file that does not start as `expected` should: empty, a placeholder, or something else by name.
[[noreturn]] void refuseForeign(const File& file, std::string_view expected);
void refuseIfCutShort(const File& file, const std::vector<Weight>& weights);

}  // namespace dray
