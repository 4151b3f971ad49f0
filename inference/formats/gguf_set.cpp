#include <algorithm>
#include <optional>

#include "inference/core/error.h"
#include "inference/formats/container_file.h"
#include "inference/formats/model_source.h"

namespace dray {
namespace {

namespace fs = std::filesystem;

// A path that ends in "-00002-of-00009.gguf".
struct ShardName {
    std::string prefix;
    std::string extension;
    int count = 0;

    fs::path pathOf(int number) const { return fmt::format("{}-{:05}-of-{:05}{}", prefix, number, count, extension); }
};

std::optional<ShardName> parseShardName(const fs::path& path) {
    constexpr std::string_view kPattern = "-#####-of-#####";
    const std::string stem = fs::path(path).replace_extension().string();
    if (stem.size() < kPattern.size()) return std::nullopt;
    const size_t start = stem.size() - kPattern.size();
    const auto matches = [](char wanted, char c) { return wanted == '#' ? c >= '0' && c <= '9' : c == wanted; };
    if (!std::ranges::equal(kPattern, stem.substr(start), matches)) return std::nullopt;
    return ShardName{stem.substr(0, start), path.extension().string(), std::stoi(stem.substr(stem.size() - 5))};
}

// The name under which a shard's siblings lie. Links are followed one by one, because the chain may end
// at a blob whose name has no numbering.
ShardName findSiblings(fs::path path, int64_t count) {
    constexpr int kMaxLinks = 40;
    std::optional<ShardName> firstFound;
    const std::string given = path.string();
    for (int link = 0; link < kMaxLinks; ++link) {
        std::error_code error;
        if (const auto name = parseShardName(path); name && name->count == count) {
            if (fs::exists(name->pathOf(1), error) && fs::exists(name->pathOf(name->count), error)) return *name;
            if (!firstFound) firstFound = name;
        }
        const fs::path target = fs::read_symlink(path, error);
        if (error) break;
        path = path.parent_path() / target;
    }
    if (firstFound) return *firstFound;
    fail(Fault::BadFile,
         "{} is one of {} shards, but its name does not say so. Give the shards back their names, which end like "
         "-00001-of-{:05}.gguf.",
         given, count, count);
}

ContainerFile readShard(const ShardName& name, int number) {
    const fs::path path = name.pathOf(number);
    std::error_code ignored;
    if (!fs::exists(path, ignored)) {
        fail(Fault::BadFile, "Shard {} of {} is missing: {}. Download it into the same folder.", number, name.count,
             path.string());
    }
    return readGguf(path);
}

void checkPlace(const ContainerFile& shard, int64_t number, int64_t total) {
    const int64_t index = shard.metadata.integer("split.no").value_or(0);
    const int64_t count = shard.metadata.integer("split.count").value_or(1);
    if (index != number - 1 || count != total) {
        fail(Fault::BadFile, "{} is named as shard {} of {}, but it is shard {} of {}. Download it again.",
             shard.path.string(), number, total, static_cast<uint64_t>(index) + 1, count);
    }
}

void add(ModelSource& source, ContainerFile shard) {
    const fs::path& path = shard.path;
    if (source.shards++ == 0) {
        source.path = path;
        source.folder = path.parent_path();
        source.metadata = std::move(shard.metadata);
    } else if (shard.metadata.integer("split.tensors.count") != source.metadata.integer("split.tensors.count")) {
        fail(Fault::BadFile, "{} belongs to another model than the first shard. Download the set again.",
             path.string());
    }
    source.bytes += shard.bytes;
    for (Weight& weight : shard.weights) {
        const std::string name = weight.name;
        if (!source.weights.emplace(name, std::move(weight)).second) {
            fail(Fault::BadFile, "{} repeats the tensor {}. Download it again.", path.string(), name);
        }
    }
}

}  // namespace

fs::path firstShardOf(const fs::path& path) {
    const auto name = parseShardName(path);
    return name ? name->pathOf(1) : path;
}

ModelSource openGgufSet(const fs::path& anyShard) {
    std::vector<ContainerFile> shards;
    shards.push_back(readGguf(anyShard));
    if (const int64_t count = shards[0].metadata.integer("split.count").value_or(1); count > 1) {
        const ShardName name = findSiblings(anyShard, count);
        shards.clear();
        for (int number = 1; number <= name.count; ++number) shards.push_back(readShard(name, number));
    }
    return joinGgufSet(std::move(shards));
}

ModelSource joinGgufSet(std::vector<ContainerFile> shards) {
    ModelSource source;
    // Merging leaves the keys of a set behind, with a count of 0.
    if (shards.size() == 1 && shards[0].metadata.integer("split.count").value_or(1) <= 1) {
        add(source, std::move(shards[0]));
        return source;
    }
    for (ContainerFile& shard : shards) {
        checkPlace(shard, source.shards + 1, std::ssize(shards));
        add(source, std::move(shard));
    }
    const auto expected = source.metadata.integer("split.tensors.count");
    if (expected && *expected != std::ssize(source.weights)) {
        fail(Fault::BadFile,
             "The shards of {} hold {} tensors in place of {}: they come from different uploads. "
             "Download the set again.",
             source.path.string(), source.weights.size(), *expected);
    }
    return source;
}

}  // namespace dray
