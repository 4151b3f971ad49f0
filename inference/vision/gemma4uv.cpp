// The unified Gemma 4 has no tower. A cell's pixels become a token through two matrices, and the language model sees.

#include "inference/formats/weight_views.h"
#include "inference/vision/encoder_kind.h"
#include "inference/vision/gemma4_parts.h"

namespace dray {
namespace {

Value describeGemma4uv(Tower& tower) {
    constexpr float kEpsilon = 1e-5F;
    Blueprint& model = tower.model();
    model.expect({"v.patch_embd.bias"});
    const Value positions = seeAsGemma4(tower);
    Value x = model.layerNorm(tower.pixels(), "v.patch_norm.1", kEpsilon);
    x = model.layerNorm(model.linear(x, "v.patch_embd", tower.width()), "v.patch_norm.2", kEpsilon);
    x = model.layerNorm(model.add(x, positions), "v.patch_norm.3", kEpsilon);
    return projectAsGemma4(tower, tower.merge(x));
}

// The keys speak of small patches in cells, but the matrix takes a whole cell.
void completeGemma4uv(ModelSource& projector) {
    completeGemma4Vision(projector);
    const Hyperparameters keys(projector.metadata, "clip.vision");
    const int side = Blueprint::product(keys.count("patch_size"), keys.count("projector.scale_factor"));
    projector.metadata.set(keys.fullName("patch_size"), side);
    projector.metadata.set(keys.fullName("projector.scale_factor"), 1);
}

void adjustGemma4uv(ModelSource& projector) {
    setVisionDefaults(projector, {{"embedding_length", 3840}});
    adjustGemma4Vision(projector);
    // A checkpoint has the entries for columns and for rows by turns.
    const auto found = projector.weights.find("v.position_embd.weight");
    if (found == projector.weights.end()) return;
    Weight& table = found->second;
    if (table.shape.size() != 3 || table.shape[1] != 2)
        fail(Fault::BadFile, "Tensor {} should hold two tables.", table.name);
    table = reordered(table, [entries = table.shape[2]](int64_t row) { return row % entries * 2 + row / entries; });
    std::swap(table.shape[1], table.shape[2]);
}

}  // namespace

EncoderKind gemma4UnifiedVision() {
    return {"gemma4uv",
            describeGemma4uv,
            {.modelTypes = {"gemma4_unified"},
             .keys = {{"config.vision_config.mm_embed_dim", "embedding_length"},
                      {"config.vision_config.rms_norm_eps", "attention.layer_norm_epsilon"},
                      {"config.vision_config.patch_size", "patch_size"},
                      {"config.vision_config.pooling_kernel_size", "projector.scale_factor"},
                      {"preprocessor.do_normalize", "normalises"},
                      {"preprocessor.image_mean", "image_mean"},
                      {"preprocessor.image_std", "image_std"}},
             .respellings = {{"model.vision_embedder.", "model.embed_vision."}, {".multimodal_embedder.", "."}},
             .weights = {{"model.embed_vision.patch_ln1", "v.patch_norm.1"},
                         {"model.embed_vision.patch_dense", "v.patch_embd"},
                         {"model.embed_vision.patch_ln2", "v.patch_norm.2"},
                         {"model.embed_vision.pos_embedding", "v.position_embd.weight"},
                         {"model.embed_vision.pos_norm", "v.patch_norm.3"},
                         {"model.embed_vision.embedding_projection", "mm.input_projection"}},
             .kept = "model.embed_vision.",
             .adjust = adjustGemma4uv},
            completeGemma4uv};
}

}  // namespace dray
