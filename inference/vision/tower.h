#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "inference/models/blueprint.h"
#include "inference/vision/description.h"
#include "inference/vision/resize.h"

namespace dray {

enum class Axis { Column, Row };

// The parts of a vision transformer, in which an encoder states its forward pass. Keys are named without
// "clip.vision.", and weights as a Blueprint names them.
class Tower {
public:
    using Turn = std::function<Value(Value queriesOrKeys)>;
    using Cells = std::function<Size(Size picture, Detail detail)>;

    explicit Tower(const ModelSource& projector);

    Blueprint& model() { return model_; }
    const Hyperparameters& keys() const { return model_.keys(); }
    const ModelSource& projector() const { return projector_; }
    EncoderDescription& description() { return description_; }
    int width() const { return width_; }
    int heads() const { return heads_; }
    int headWidth() const { return width_ / heads_; }
    int cellPixels() const { return description_.patchSide * description_.cellSide; }
    // Refuses layers with another activation than GELU.
    int layerCount() const;

    // The one view is the whole picture, stretched to a grid of at most `mostCells`, between two markers.
    void seeWhole(const Cells& cells, int mostCells, Filter filter, const std::string& before = "",
                  const std::string& after = "");

    Value input(int width, PatchInput::Fill fill, std::optional<Weight> table = std::nullopt);
    // Normalised by image_mean and image_std, and then mapped from 0 to 1 onto `darkest` to 1.
    Value pixels(double darkest = 0);
    // v.position_embd, stretched to the view's grid.
    Value positions(Size tableGrid, TableFilter filter);
    // The pixels through v.patch_embd, plus the positions.
    Value embedPatches(Size tableGrid);
    // Turns a quarter of a head's width in pairs for each of the axes, from `offset` on.
    Turn rotation(const std::vector<Axis>& axes, double base, Pairing pairing, int offset = 0);
    // Over all the patches. It ends a stage.
    Value attend(Value q, Value k, Value v, float scale);
    // The usual one, with layer norms and a plain GELU.
    Value layer(Value x, int index, const Turn& turn);
    // All of those, and then v.post_ln.
    Value layers(Value x, const Turn& turn = {});
    Value layerNorm(Value x, std::string_view name);
    // Begins the head, whose rows are cells.
    Value merge(Value x);
    // The same, with `factor` times the mean of each cell's patches.
    Value pool(Value x, float factor = 1);
    // As wide as the matrix is high.
    Value project(Value x, std::string_view name);
    EncoderDescription finish(Value tokens);

private:
    Blueprint model_;
    const ModelSource& projector_;
    int width_;
    int heads_ = 1;
    // Keys and values. One layer's are written while the last one's are still read, so there are two of each.
    std::array<std::array<CacheId, 2>, 2> caches_{};
    int attentions_ = 0;
    EncoderDescription description_;
};

}  // namespace dray
