#include "inference/vision/gemma4_parts.h"

#include <algorithm>
#include <cmath>

#include "inference/formats/weight_views.h"
#include "inference/vision/encoder_kind.h"

namespace dray {
namespace {

constexpr int kGemma4Tokens = 280;

// A picture is shrunk or enlarged to fill one of the makers' budgets.
struct FilledBudget {
    int cell;     // in pixels
    int longest;  // in cells, as far as the table of positions goes

    // The makers' arithmetic, in its order, since it truncates.
    Size operator()(Size picture, Detail detail) const {
        const int budget = kGemma4Tokens / (detail == Detail::Full ? 1 : detail == Detail::Medium ? 2 : 4);
        const double factor = std::sqrt(1.0 * budget * cell * cell / (1.0 * picture.width * picture.height));
        const auto cellsOf = [&](int length) {
            return static_cast<int>(std::clamp<double>(factor * length / cell, 1, std::min(budget, longest)));
        };
        return {cellsOf(picture.width), cellsOf(picture.height)};
    }
};

}  // namespace

Value seeAsGemma4(Tower& tower) {
    EncoderDescription& encoder = tower.description();
    const int height = tower.model().heightOf("v.position_embd");
    const Weight tables = tower.model().weight("v.position_embd", {tower.width(), height, 2});
    const int longest = std::min(kGemma4Tokens, height / encoder.cellSide);
    if (longest == 0) fail(Fault::BadFile, "The projector's v.position_embd is shorter than a cell.");
    tower.seeWhole(FilledBudget{tower.cellPixels(), longest}, kGemma4Tokens, Filter::Bicubic, "<|image>", "<image|>");
    encoder.marks = {"<|image|>"};
    encoder.readers = {"gemma4"};

    const int entries = longest * encoder.cellSide;  // no picture reaches the others, which are most
    const auto place = [entries](const Patch& patch, std::span<const float> table, std::span<float> row) {
        const float* across = &table[patch.column * row.size()];
        const float* down = &table[(entries + patch.row) * row.size()];
        for (float& value : row) value = *across++ + *down++;
    };
    return tower.input(tower.width(), place, rowsOfEachBatch(tables, 2, 0, entries));
}

Value projectAsGemma4(Tower& tower, Value x) {
    const auto epsilon = static_cast<float>(tower.keys().positive("attention.layer_norm_rms_epsilon"));
    return tower.project(tower.model().plainNorm(x, epsilon), "mm.input_projection");
}

void completeGemma4Vision(ModelSource& projector) {
    const double epsilon = Hyperparameters(projector.metadata, "clip.vision").positive("attention.layer_norm_epsilon");
    setVisionDefaults(projector, {{"projector.scale_factor", 3}, {"attention.layer_norm_rms_epsilon", epsilon}});
    if (!projector.metadata.has("clip.use_gelu")) projector.metadata.set("clip.use_gelu", true);  // the type implies it
}

void adjustGemma4Vision(ModelSource& projector) {
    setVisionDefaults(projector, {{"attention.layer_norm_epsilon", 1e-6}, {"patch_size", 16}, {"channels_last", true}});
    if (projector.metadata.flag("clip.vision.normalises").value_or(false)) return;
    projector.metadata.set("clip.vision.image_mean", std::vector<double>(3, 0));
    projector.metadata.set("clip.vision.image_std", std::vector<double>(3, 1));
}

}  // namespace dray
