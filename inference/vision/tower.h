#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "inference/models/blueprint.h"
#include "inference/vision/description.h"

namespace dray {

// The parts of a vision transformer, in which an encoder states its forward pass. Keys are named without
// "clip.vision.", and weights as a Blueprint names them.
class Tower {
public:
    explicit Tower(const ModelSource& projector);

    Blueprint& model() { return model_; }
    const Hyperparameters& keys() const { return model_.keys(); }
    EncoderDescription& description() { return description_; }
    int headWidth() const { return width_ / heads_; }

    Value input(int width, PatchInput::Fill fill, std::optional<Weight> table = std::nullopt);
    // The normalised pixels through v.patch_embd, plus v.position_embd, which is stretched to the view's grid.
    Value embedPatches(Size tableGrid);
    // Every layer, and then v.post_ln. Queries and keys turn by `angles`, in adjacent pairs.
    Value layers(Value x, std::optional<Value> angles = std::nullopt);
    // Begins the head, whose rows are cells.
    Value merge(Value x);
    // As wide as the matrix is high.
    Value project(Value x, std::string_view name);
    EncoderDescription finish(Value tokens);

private:
    Value layerNorm(Value x, std::string_view name);
    Value attend(Value x, std::optional<Value> angles, int layer);

    Blueprint model_;
    const Metadata& metadata_;
    int width_;
    int heads_;
    // Keys and values. One layer's are written while the last one's are still read, so there are two of each.
    std::array<std::array<CacheId, 2>, 2> caches_{};
    EncoderDescription description_;
};

}  // namespace dray
