// Gemma 3: a SigLIP tower on the picture stretched to a square, with each cell's patches averaged.

#include <cmath>

#include "inference/formats/weight_views.h"
#include "inference/vision/encoder_kind.h"

namespace dray {
namespace {

Value describeGemma3Vision(Tower& tower) {
    constexpr int kMostCellsAcross = 64;
    Blueprint& model = tower.model();
    EncoderDescription& encoder = tower.description();
    const int side = tower.keys().count("image_size");
    const int cells = side / tower.cellPixels();
    if (side % tower.cellPixels() != 0 || cells > kMostCellsAcross) {
        fail(Fault::BadFile, "The projector's image_size of {} cannot be cut into at most {} cells of {}.", side,
             kMostCellsAcross, tower.cellPixels());
    }
    tower.seeWhole([=](Size /*picture*/, Detail /*detail*/) { return Size{cells, cells}; }, cells * cells,
                   Filter::Bilinear, "\n\n<start_of_image>", "<end_of_image>\n\n");
    encoder.marks = {"<start_of_image>"};
    encoder.readers = {"gemma3"};

    const int across = side / encoder.patchSide;
    const Value pooled = tower.pool(tower.layers(tower.embedPatches({across, across})));
    const Value normed = model.rmsNorm(pooled, "mm.soft_emb_norm");
    const std::vector<int64_t>& shape = model.shapeOf("mm.input_projection");
    const int width = shape.empty() ? 1 : static_cast<int>(shape[0]);
    const Weight projection = transposed(model.weight("mm.input_projection", {width, tower.width()}));
    return model.graph().add(op::Matmul{{model.graph().addWeight(projection, GraphWeight::Role::Matrix)}}, {normed},
                             width);
}

void completeGemma3Vision(ModelSource& projector) {
    const double epsilon = Hyperparameters(projector.metadata, "clip.vision").positive("attention.layer_norm_epsilon");
    setVisionDefaults(projector, {{"projector.scale_factor", 4}, {"attention.layer_norm_rms_epsilon", epsilon}});
}

void adjustGemma3Vision(ModelSource& projector) {
    setVisionDefaults(projector, {{"embedding_length", 768},
                                  {"feed_forward_length", 3072},
                                  {"block_count", 12},
                                  {"attention.head_count", 12},
                                  {"attention.layer_norm_epsilon", 1e-6},
                                  {"image_size", 224},
                                  {"patch_size", 16}});
    const Hyperparameters keys(projector.metadata, "clip.vision");
    const int patches = keys.count("image_size") / keys.count("patch_size");
    const int tokens = keys.count("token_count", 256);
    const auto cells = static_cast<int>(std::sqrt(tokens));
    if (cells * cells != tokens || patches % cells != 0) {
        fail(Fault::BadFile, "The model's mm_tokens_per_image of {} does not suit {} patches a side.", tokens, patches);
    }
    projector.metadata.set("clip.vision.projector.scale_factor", patches / cells);
    if (const auto norm = projector.weights.find("mm.soft_emb_norm.weight"); norm != projector.weights.end()) {
        norm->second = mapped(norm->second, [](float value) { return value + 1; });
    }
}

}  // namespace

EncoderKind gemma3Vision() {
    return {"gemma3", describeGemma3Vision,
            withSiglip({.modelTypes = {"gemma3"},
                        .keys = {{"config.mm_tokens_per_image", "token_count"}},
                        .respellings = {{"model.vision_tower.", "vision_tower."},
                                        {"vision_tower.vision_model.", "vision_tower."},
                                        {"model.multi_modal_projector.", "multi_modal_projector."}},
                        .weights = {{"multi_modal_projector.mm_soft_emb_norm", "mm.soft_emb_norm"},
                                    {"multi_modal_projector.mm_input_projection_weight", "mm.input_projection.weight"}},
                        .kept = "multi_modal_projector.",
                        .adjust = adjustGemma3Vision}),
            completeGemma3Vision};
}

}  // namespace dray
