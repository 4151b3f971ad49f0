#pragma once

#include <span>
#include <vector>

namespace dray {

// Decides which experts a GPU's slots hold: in each layer, those used most of late. It knows no clock, so that the same
// tokens always find the same experts there.
class ExpertCache {
public:
    static constexpr int kAbsent = -1;

    struct Move {
        int layer;
        int expert;
        int slot;
    };

    // Gives the layer's number. Its slots begin with its first experts.
    int addLayer(int experts, int slots);
    int slotOf(int layer, int expert) const { return layers_[layer].slotOfExpert[expert]; }

    // `choices` says how many of these tokens chose each expert.
    void record(int layer, std::span<const int> choices, int tokens);
    // Empties the slots whose experts are most worth replacing, and says what to put there.
    std::vector<Move> evict(int most);
    void admit(const Move& move) { layers_[move.layer].slotOfExpert[move.expert] = move.slot; }

private:
    struct Layer {
        std::vector<int> slotOfExpert;
        std::vector<float> uses;
    };

    std::vector<Layer> layers_;
};

}  // namespace dray
