#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "downloader/model_name.h"

namespace dray::hub {

struct RepositoryFile {
    std::string path;
    uint64_t size = 0;
    std::string hash;  // SHA-256 or git's SHA-1, in hex; empty if it is not known
};

// One whole way to have a repository's model: a GGUF quantisation with its shards, or the safetensors checkpoint.
struct Variant {
    static constexpr std::string_view kCheckpoint = "safetensors";

    std::string label;                  // such as Q4_K_M, or kCheckpoint; empty if the name has none
    std::string entry;                  // what to open: the first shard, or nothing for the checkpoint's folder
    std::vector<RepositoryFile> files;  // one without which it is not whole comes last
    uint64_t bytes = 0;                 // of them all
    std::string projector;              // the first of `files`, if the model has one
    std::string obstacle;               // why it cannot be used; see rawSplitsOf

    bool isCheckpoint() const { return label == kCheckpoint; }
    // Its GGUF shards in order, or its safetensors files.
    std::vector<RepositoryFile> weightFiles() const;
};

// Judges by names alone. Leaves out sets that lack a shard, and helpers such as drafts, adapters and importance
// matrices.
std::vector<Variant> variantsOf(std::span<const RepositoryFile> files);

// The quantisations that were cut into raw parts, such as m.gguf.part1of2, which Dray does not read.
std::vector<Variant> rawSplitsOf(std::span<const RepositoryFile> files);

// Whether a variant is one of those that `name` may mean.
bool answersTo(const Variant& variant, const ModelName& name);

// The one that `name` asks for, or null. Where it leaves the choice open, the best that fits in `budget` bytes.
const Variant* chooseVariant(std::span<const Variant> variants, const ModelName& name, uint64_t budget);

// The same, from among the variants of `files`. Where there is none, it throws an Error that says what there is.
const Variant& requireVariant(std::span<const RepositoryFile> files, std::span<const Variant> variants,
                              const ModelName& name, uint64_t budget);

}  // namespace dray::hub
