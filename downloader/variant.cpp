#include "downloader/variant.h"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "downloader/file_names.h"
#include "downloader/text.h"

namespace dray::hub {
namespace {

constexpr std::string_view kGrokVocabulary = "tokenizer.tok.json";
constexpr auto kVocabularies = std::to_array<std::string_view>(
    {"tokenizer.json", "tokenizer.model", "tiktoken.model", "vocab.json", kGrokVocabulary});
constexpr auto kSettings = std::to_array<std::string_view>(
    {"config.json", "generation_config.json", "model.safetensors.index.json", "tokenizer_config.json",
     "special_tokens_map.json", "added_tokens.json", "merges.txt", "chat_template.jinja", "chat_template.json",
     "preprocessor_config.json", "processor_config.json"});
// The best first: half precision loses nothing that matters.
constexpr auto kProjectorLabels = std::to_array<std::string_view>({"F16", "FP16", "BF16", "Q8_0", "F32"});

bool isVocabulary(const RepositoryFile& file) { return std::ranges::count(kVocabularies, file.path) > 0; }

bool accompaniesCheckpoint(const RepositoryFile& file) {
    return isVocabulary(file) || std::ranges::count(kSettings, file.path) > 0 ||
           (file.path.starts_with("additional_chat_templates/") && file.path.ends_with(".jinja"));
}

uint64_t bytesOf(std::span<const RepositoryFile> files) {
    uint64_t bytes = 0;
    for (const RepositoryFile& file : files) bytes += file.size;
    return bytes;
}

struct ShardSet {
    std::string_view stem;
    std::vector<RepositoryFile> shards;

    std::string_view folder() const { return stem.substr(0, stem.rfind('/') + 1); }
};

std::vector<ShardSet> wholeSets(std::span<const RepositoryFile> files, std::string_view extension) {
    std::map<std::pair<std::string_view, uint64_t>, std::map<uint64_t, const RepositoryFile*>> groups;
    for (const RepositoryFile& file : files) {
        if (!upperCase(file.path).ends_with(extension)) continue;
        const ShardName name =
            readShardName(std::string_view(file.path).substr(0, file.path.size() - extension.size()));
        if (name.count > 0 && name.number <= name.count) groups[{name.stem, name.count}][name.number] = &file;
    }
    std::vector<ShardSet> sets;
    for (const auto& [key, shards] : groups) {
        // A few checkpoints count from 0, and so have one shard more.
        if (shards.size() - shards.count(0) != key.second) continue;
        sets.push_back({key.first});
        for (const auto& [number, file] : shards) sets.back().shards.push_back(*file);
    }
    return sets;
}

bool isSlice(const RepositoryFile& file) {
    return file.path.starts_with("pytorch_model-") && file.path.find("-TP-") != std::string::npos &&
           file.path.ends_with(".safetensors");
}

std::optional<Variant> checkpointOf(std::span<const RepositoryFile> files) {
    const bool configured = std::ranges::count(files, "config.json", &RepositoryFile::path) > 0;
    if (!configured || std::ranges::none_of(files, isVocabulary)) return std::nullopt;
    const std::vector<ShardSet> sets = wholeSets(files, ".SAFETENSORS");
    const auto weights = std::ranges::find_if(
        sets, [](const ShardSet& set) { return set.stem == "model" || set.stem == "model.safetensors"; });

    Variant variant{.label = std::string(Variant::kCheckpoint)};
    std::ranges::copy_if(files, std::back_inserter(variant.files), accompaniesCheckpoint);
    if (weights != sets.end()) {
        variant.files.insert(variant.files.end(), weights->shards.begin(), weights->shards.end());
    } else if (std::ranges::any_of(files, isSlice)) {
        // The names of Grok's slices do not say how many there are, so its vocabulary marks a download as whole.
        std::ranges::copy_if(files, std::back_inserter(variant.files), isSlice);
        std::swap(*std::ranges::find_if(variant.files, isVocabulary), variant.files.back());
    } else {
        return std::nullopt;
    }
    variant.bytes = bytesOf(variant.files);
    return variant;
}

// The one named after the model, else the nearest on its path, and then the best precision. Never one that is named
// after another of the repository's `families`.
const RepositoryFile* projectorFor(const ShardSet& model, std::span<const ShardSet> projectors,
                                   const std::set<std::string>& families) {
    const std::string family = familyOf(model.stem);
    const RepositoryFile* best = nullptr;
    std::tuple<bool, bool, int64_t, int64_t> bestScore;
    for (const ShardSet& projector : projectors) {
        const std::string own = familyOf(projector.stem);
        if (projector.shards.size() > 1 || (!own.empty() && own != family && families.contains(own))) continue;
        const bool onPath = model.folder().starts_with(projector.folder());
        const std::tuple score(own != family, !onPath, onPath ? -std::ssize(projector.folder()) : 0,
                               std::ranges::find(kProjectorLabels, labelOf(projector.stem)) - kProjectorLabels.begin());
        if (best == nullptr || score < bestScore) std::tie(best, bestScore) = std::pair(&projector.shards[0], score);
    }
    return best;
}

}  // namespace

std::vector<RepositoryFile> Variant::weightFiles() const {
    std::vector<RepositoryFile> weights = files;
    std::erase_if(weights, [&](const RepositoryFile& file) {
        return isCheckpoint() ? accompaniesCheckpoint(file) : file.path == projector;
    });
    return weights;
}

std::vector<Variant> variantsOf(std::span<const RepositoryFile> files) {
    std::map<Role, std::vector<ShardSet>> sets;
    for (ShardSet& set : wholeSets(files, ".GGUF")) sets[roleOf(set.stem)].push_back(std::move(set));
    std::vector<ShardSet>& models = sets[Role::Model];
    // A helper is smaller than any form of the model that it helps.
    uint64_t smallest = models.empty() ? 0 : std::numeric_limits<uint64_t>::max();
    for (const ShardSet& model : models) smallest = std::min(smallest, bytesOf(model.shards));
    std::ranges::copy_if(sets[Role::Doubtful], std::back_inserter(models),
                         [&](const ShardSet& set) { return bytesOf(set.shards) >= smallest; });
    std::set<std::string> families;
    for (const ShardSet& model : models) families.insert(familyOf(model.stem));

    std::vector<Variant> variants;
    for (const ShardSet& model : models) {
        Variant variant{labelOf(model.stem), model.shards.front().path, model.shards};
        if (const RepositoryFile* projector = projectorFor(model, sets[Role::Projector], families)) {
            variant.projector = projector->path;
            variant.files.insert(variant.files.begin(), *projector);
        }
        variant.bytes = bytesOf(variant.files);
        variants.push_back(std::move(variant));
    }
    if (auto checkpoint = checkpointOf(files)) variants.push_back(std::move(*checkpoint));
    return variants;
}

std::vector<Variant> rawSplitsOf(std::span<const RepositoryFile> files) {
    std::map<std::string_view, std::vector<RepositoryFile>> groups;
    for (const RepositoryFile& file : files) {
        if (const auto stem = stemOfRawPart(file.path)) groups[*stem].push_back(file);
    }
    std::vector<Variant> variants;
    variants.reserve(groups.size());
    for (const auto& [stem, parts] : groups) {
        variants.push_back({labelOf(stem), parts.front().path, parts, bytesOf(parts)});
        variants.back().obstacle = fmt::format(
            "{}.gguf is cut into raw parts, which are not GGUF shards, and Dray does not read those. Choose another "
            "quantisation or publisher, or download the parts, join them in order with `cat`, and add that file.",
            stem);
    }
    return variants;
}

}  // namespace dray::hub
