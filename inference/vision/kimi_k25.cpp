// Kimi K2.5's MoonViT: the whole picture at its own resolution, with positions in two dimensions.

#include <cmath>

#include "inference/core/units.h"
#include "inference/formats/weight_views.h"
#include "inference/vision/encoder_kind.h"
#include "inference/vision/resize.h"

namespace dray {
namespace {

constexpr int kUsualPatchLimit = 16384;
constexpr int kUsualSideLimit = 512;

struct NativeResolution {
    int patch;
    int cell;  // in pixels
    int patchLimit;
    int sideLimit;  // in patches

    Size scaled(Size picture, Detail detail) const {
        const double budget = patchLimit / (detail == Detail::Full ? 1.0 : detail == Detail::Medium ? 4.0 : 16.0);
        const int64_t patches = int64_t{std::max(1, picture.width / patch)} * std::max(1, picture.height / patch);
        const double longest = static_cast<double>(sideLimit) * patch;
        const double scale = std::min(
            {1.0, std::sqrt(budget / static_cast<double>(patches)), longest / picture.width, longest / picture.height});
        return {std::max(1, static_cast<int>(picture.width * scale)),
                std::max(1, static_cast<int>(picture.height * scale))};
    }
    Size inCells(Size size) const {
        return {static_cast<int>(roundUp(size.width, cell)), static_cast<int>(roundUp(size.height, cell))};
    }
    // The limit counts whole patches before padding, so each side may come out a cell and a patch longer.
    int64_t mostPatches() const {
        const int64_t extra = cell / patch + 1;
        const int64_t longer = std::min(sideLimit, patchLimit);
        return patchLimit + extra * (sideLimit + patchLimit / longer + 1) + extra * extra;
    }

    PictureLayout operator()(Size picture, Detail detail) const {
        const Size seen = scaled(picture, detail);
        const Size whole = inCells(seen);
        return {seen, {{"", whole.width / cell * (whole.height / cell)}}};
    }
    std::vector<Picture> operator()(const Picture& picture, Detail detail, const Control& control) const {
        const Size seen = scaled(picture.size, detail);
        return {padded(resized(picture, seen, Filter::Bicubic, control), inCells(seen))};
    }
};

Value describeKimi(Tower& tower) {
    Blueprint& model = tower.model();
    EncoderDescription& encoder = tower.description();
    const int patch = encoder.patchSide;
    const int pixels = tower.keys().count("image_max_pixels", kUsualPatchLimit * patch * patch);
    const NativeResolution rule{patch, patch * encoder.cellSide, std::max(1, pixels / (patch * patch)),
                                tower.keys().count("side_patch_limit", kUsualSideLimit)};
    encoder.layout = rule;
    encoder.views = rule;
    encoder.marks = {"<|media_pad|>", "<|media_begin|>image<|media_content|>", "<|media_end|>\n"};
    encoder.mostPatches = static_cast<int>(rule.mostPatches());

    model.ignore("v.position_embd.time_weight");  // for video
    const std::vector<int64_t>& table = model.shapeOf("v.position_embd");
    if (table.size() != 3) fail(Fault::BadFile, "The projector's table of positions should have three axes.");
    const Value patches = tower.embedPatches({static_cast<int>(table[1]), static_cast<int>(table[2])});
    const Value x = tower.layers(patches, tower.rotation({Axis::Column, Axis::Row}, 10000, Pairing::Adjacent));
    const auto epsilon = static_cast<float>(tower.keys().positive("projector.layer_norm_epsilon", 1e-5));
    const Value cells = tower.merge(model.layerNorm(x, "mm.input_norm", epsilon));
    return tower.project(model.activate(Activation::GeluErf, tower.project(cells, "mm.1")), "mm.2");
}

// A checkpoint's pairs turn with the column and the row by turns.
void sortPairsByAxis(ModelSource& projector, const Hyperparameters& keys) {
    const int64_t width = keys.count("embedding_length");
    const int64_t head = width / keys.count("attention.head_count");
    if (head == 0 || head % 4 != 0 || width % head != 0) return;  // the description will refuse it
    const auto origin = [=](int64_t index) {
        if (index >= 2 * width) return index;
        const int64_t place = index % head;
        return index - place + place % (head / 2) / 2 * 4 + place / (head / 2) * 2 + place % 2;
    };
    for (auto& [name, weight] : projector.weights) {
        if (name.find(".attn_qkv.") != std::string::npos) weight = reordered(weight, origin);
    }
}

void adjustKimi(ModelSource& projector) {
    Metadata& metadata = projector.metadata;
    const std::span<const int64_t> cell = metadata.integers("clip.vision.projector.scale_factor");
    if (!cell.empty() && cell.front() != cell.back()) fail(Fault::Unsupported, "The encoder's cells are not square.");
    metadata.set("clip.vision.projector.scale_factor", cell.empty() ? 2 : cell.front());
    setVisionDefaults(projector, {{"embedding_length", 1152},
                                  {"feed_forward_length", 4304},
                                  {"block_count", 27},
                                  {"attention.head_count", 16},
                                  {"attention.layer_norm_epsilon", 1e-5},
                                  {"patch_size", 14}});
    const Hyperparameters keys(metadata, "clip.vision");
    const int64_t patch = std::min(keys.count("patch_size"), 1 << 16);
    metadata.set("clip.vision.image_max_pixels", keys.count("patch_limit", kUsualPatchLimit) * patch * patch);
    setVisionDefaults(
        projector, {{"image_min_pixels", 8 * patch * patch}, {"image_size", keys.count("position_grid", 64) * patch}});
    sortPairsByAxis(projector, keys);
}

}  // namespace

// Moonshot's keys, and then those that transformers writes. Both store Moonshot's tensor names.
EncoderKind kimiK25() {
    return {"kimik25",
            describeKimi,
            {.modelTypes = {"kimi_k25"},
             .keys = {{"config.vision_config.vt_hidden_size", "embedding_length"},
                      {"config.vision_config.vt_intermediate_size", "feed_forward_length"},
                      {"config.vision_config.vt_num_hidden_layers", "block_count"},
                      {"config.vision_config.vt_num_attention_heads", "attention.head_count"},
                      {"config.vision_config.init_pos_emb_height", "position_grid"},
                      {"config.vision_config.projector_ln_eps", "projector.layer_norm_epsilon"},
                      {"preprocessor.media_proc_cfg.in_patch_limit", "patch_limit"},
                      {"preprocessor.media_proc_cfg.patch_limit_on_one_side", "side_patch_limit"},
                      {"preprocessor.media_proc_cfg.image_mean", "image_mean"},
                      {"preprocessor.media_proc_cfg.image_std", "image_std"},
                      {"config.vision_config.hidden_size", "embedding_length"},
                      {"config.vision_config.intermediate_size", "feed_forward_length"},
                      {"config.vision_config.num_hidden_layers", "block_count"},
                      {"config.vision_config.num_attention_heads", "attention.head_count"},
                      {"config.vision_config.pos_emb_height", "position_grid"},
                      {"config.vision_config.patch_size", "patch_size"},
                      {"config.vision_config.merge_kernel_size", "projector.scale_factor"},
                      {"config.text_config.hidden_size", "projection_dim"},
                      {"config.projection_layer_norm_eps", "projector.layer_norm_epsilon"},
                      {"preprocessor.max_patches", "patch_limit"},
                      {"preprocessor.size.max_height", "side_patch_limit"},
                      {"preprocessor.image_mean", "image_mean"},
                      {"preprocessor.image_std", "image_std"}},
             .weights = {{"vision_tower.patch_embed.proj", "v.patch_embd"},
                         {"vision_tower.patch_embed.pos_emb", "v.position_embd"},
                         {"vision_tower.encoder.final_layernorm", "v.post_ln"},
                         {"mm_projector.pre_norm", "mm.input_norm"},
                         // As transformers saves these two.
                         {"vision_tower.encoder.patch_embed.proj", "v.patch_embd"},
                         {"model.mm_projector.pre_norm", "mm.input_norm"},
                         {"mm_projector.proj.0", "mm.1"},
                         {"mm_projector.proj.2", "mm.2"}},
             .layers = "vision_tower.encoder.blocks.",
             .layerWeights = {{"norm0", "ln1"},
                              {"wqkv", "attn_qkv"},
                              {"wo", "attn_out"},
                              {"norm1", "ln2"},
                              {"mlp.fc0", "ffn_up"},
                              {"mlp.fc1", "ffn_down"}},
             .adjust = adjustKimi},
            nullptr,
            true};
}

}  // namespace dray
