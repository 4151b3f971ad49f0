#include <array>
#include <set>
#include <tuple>

#include "downloader/error.h"
#include "downloader/file_names.h"
#include "downloader/text.h"
#include "downloader/variant.h"

namespace dray::hub {
namespace {

// Small models lose the most to four bits, and are quick at eight.
constexpr uint64_t kSmallModelBytes = uint64_t{3} << 29;
constexpr auto kUsual =
    std::to_array<std::string_view>({"Q4_K_M", "UD-Q4_K_M", "UD-Q4_K_XL", "Q4_K_S", "IQ4_XS", "IQ4_NL", "Q4_0", "Q4_X",
                                     "MXFP4", "MXFP4_MOE", "Q5_K_M", "Q5_K_S", "Q5_0", "Q6_K", "Q8_0"});

// The projector is shared, so its path names no variant.
bool holdsPath(const Variant& variant, const std::string& path) {
    return std::ranges::any_of(variant.files, [&](const RepositoryFile& file) {
        return file.path != variant.projector && (file.path == path || file.path.starts_with(path + '/'));
    });
}

// How loosely a variant answers to a name: 0 is exactly. Nothing if it does not.
std::optional<int> distanceOf(const Variant& variant, const ModelName& name) {
    if (!name.path.empty() && !holdsPath(variant, name.path)) return std::nullopt;
    const std::string label = upperCase(name.label);
    const std::string own = upperCase(variant.label);
    if (label.empty() || own == label) return 0;
    if (own == "UD-" + label) return 1;
    return hasWord(variant.entry, label) ? std::optional(2) : std::nullopt;
}

// Lower is better: the usual quantisations, then the largest other one that fits, then the smallest of all.
std::pair<size_t, uint64_t> rankOf(const Variant& variant, uint64_t budget) {
    if (variant.bytes <= budget) {
        if (variant.label == "Q8_0" && variant.bytes <= kSmallModelBytes) return {0, variant.bytes};
        const size_t place = std::ranges::find(kUsual, variant.label) - kUsual.begin();
        if (place < kUsual.size()) return {1 + place, variant.bytes};
        if (variant.label.find('Q') != std::string::npos) return {1 + kUsual.size(), budget - variant.bytes};
    }
    return {2 + kUsual.size(), variant.bytes};
}

}  // namespace

bool answersTo(const Variant& variant, const ModelName& name) { return distanceOf(variant, name).has_value(); }

const Variant* chooseVariant(std::span<const Variant> variants, const ModelName& name, uint64_t budget) {
    const Variant* best = nullptr;
    std::pair<int, std::pair<size_t, uint64_t>> bestScore;
    for (const Variant& variant : variants) {
        const auto distance = distanceOf(variant, name);
        if (!distance) continue;
        const auto score = std::pair(*distance, rankOf(variant, budget));
        if (best == nullptr || score < bestScore) std::tie(best, bestScore) = std::pair(&variant, score);
    }
    return best;
}

const Variant& requireVariant(std::span<const RepositoryFile> files, std::span<const Variant> variants,
                              const ModelName& name, uint64_t budget) {
    if (const Variant* variant = chooseVariant(variants, name, budget)) return *variant;
    const std::vector<Variant> rawSplits = rawSplitsOf(files);
    if (const Variant* raw = chooseVariant(rawSplits, name, budget)) throw Error(Failure::NotFound, raw->obstacle);
    if (variants.empty()) {
        fail(Failure::NotFound,
             "{} holds no whole model: neither GGUF files, nor safetensors with config.json and a tokenizer. Look for "
             "a GGUF version of it on the Hub.",
             name.repository);
    }
    std::set<std::string> choices;
    for (const Variant& variant : variants) choices.insert(variant.label.empty() ? variant.entry : variant.label);
    std::string list;
    for (const std::string& choice : choices) list += (list.empty() ? "" : ", ") + choice;
    fail(Failure::NotFound, "{} has no whole model called {}. It has: {}.", name.repository,
         name.path.empty() ? name.label : name.path, list);
}

}  // namespace dray::hub
