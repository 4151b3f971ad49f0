#include "inference/memory/expert_cache.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace dray {
namespace {

constexpr float kHalfLifeTokens = 128;
// A newcomer must lead by more than chance gives it, or two experts of equal use would trade places for ever.
constexpr float kLeadInDeviations = 1.2F;

struct Swap {
    float gain;
    int layer;
    int entering;
    int leaving;

    auto operator<=>(const Swap&) const = default;
};

}  // namespace

int ExpertCache::addLayer(int experts, int slots) {
    Layer& layer = layers_.emplace_back(Layer{std::vector(experts, kAbsent), std::vector<float>(experts)});
    std::iota(layer.slotOfExpert.begin(), layer.slotOfExpert.begin() + slots, 0);
    return static_cast<int>(layers_.size()) - 1;
}

void ExpertCache::record(int layer, std::span<const int> choices, int tokens) {
    if (tokens == 0) return;
    // As if each expert's choices were spread evenly over the tokens.
    const float step = std::exp2(-1 / kHalfLifeTokens);
    const float decay = std::pow(step, static_cast<float>(tokens));
    const float weight = (1 - decay) / (1 - step) / static_cast<float>(tokens);
    std::vector<float>& uses = layers_[layer].uses;
    for (size_t expert = 0; expert < uses.size(); ++expert) {
        uses[expert] = uses[expert] * decay + static_cast<float>(choices[expert]) * weight;
    }
}

std::vector<ExpertCache::Move> ExpertCache::evict(int most) {
    std::vector<Swap> swaps;
    std::vector<std::pair<float, int>> held;
    std::vector<std::pair<float, int>> absent;
    for (int number = 0; number < std::ssize(layers_); ++number) {
        const Layer& layer = layers_[number];
        held.clear();
        absent.clear();
        for (int expert = 0; expert < std::ssize(layer.uses); ++expert) {
            (layer.slotOfExpert[expert] == kAbsent ? absent : held).emplace_back(layer.uses[expert], expert);
        }
        const auto pairs = std::min<ptrdiff_t>({most, std::ssize(held), std::ssize(absent)});
        std::ranges::partial_sort(held, held.begin() + pairs);
        std::ranges::partial_sort(absent, absent.begin() + pairs, std::greater());
        for (ptrdiff_t rank = 0; rank < pairs; ++rank) {
            const float gain = absent[rank].first - held[rank].first;
            if (gain <= kLeadInDeviations * std::sqrt(absent[rank].first + held[rank].first)) break;
            swaps.push_back({gain, number, absent[rank].second, held[rank].second});
        }
    }
    std::ranges::sort(swaps, std::greater());
    swaps.resize(std::min<size_t>(swaps.size(), most));

    std::vector<Move> moves;
    moves.reserve(swaps.size());
    for (const Swap& swap : swaps) {
        moves.push_back(
            {swap.layer, swap.entering, std::exchange(layers_[swap.layer].slotOfExpert[swap.leaving], kAbsent)});
    }
    return moves;
}

}  // namespace dray
