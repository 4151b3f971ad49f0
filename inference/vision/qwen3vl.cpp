// Qwen3-VL and Qwen3.5: the whole picture near its own resolution. Qwen3-VL also hands on what some layers saw.

#include <algorithm>
#include <cmath>

#include "inference/formats/weight_views.h"
#include "inference/vision/encoder_kind.h"

namespace dray {
namespace {

constexpr int kFewestQwenTokens = 64;
// The makers allow 16,384, whose room would take gigabytes. This still holds 1920 x 1080 pixels.
constexpr int kMostQwenTokens = 2048;

struct BoundedArea {
    int cell;  // all in pixels
    double least;
    double most;

    int cellsIn(double area) const { return std::max(1, static_cast<int>(area / cell / cell)); }

    // The makers' arithmetic, in its order, since it truncates.
    Size operator()(Size picture, Detail detail) const {
        const double budget = most / (detail == Detail::Full ? 1 : detail == Detail::Medium ? 4 : 16);
        const double wanted = std::min(least, budget);
        const double area = 1.0 * picture.width * picture.height;
        const auto nearest = [&](int length) { return std::nearbyint(1.0 * length / cell); };
        const double rounded = nearest(picture.width) * nearest(picture.height) * cell * cell;
        const auto cellsOf = [&](int length) {
            const double cells = rounded > budget   ? std::floor(length / std::sqrt(area / budget) / cell)
                                 : rounded < wanted ? std::ceil(length * std::sqrt(wanted / area) / cell)
                                                    : nearest(length);
            return static_cast<int>(std::clamp<double>(cells, 1, cellsIn(budget)));
        };
        Size grid{cellsOf(picture.width), cellsOf(picture.height)};
        // Rounding up may have overshot.
        auto& longer = grid.width > grid.height ? grid.width : grid.height;
        longer = std::min(longer, cellsIn(budget) / std::min(grid.width, grid.height));
        return grid;
    }
};

Value describeQwen3Vision(Tower& tower) {
    Blueprint& model = tower.model();
    EncoderDescription& encoder = tower.description();
    const double cellArea = 1.0 * tower.cellPixels() * tower.cellPixels();
    const double most = kMostQwenTokens * cellArea;
    const BoundedArea rule{tower.cellPixels(), tower.keys().positive("image_min_pixels", kFewestQwenTokens * cellArea),
                           std::min(most, tower.keys().positive("image_max_pixels", most))};
    tower.seeWhole(rule, rule.cellsIn(rule.most), Filter::Bicubic);
    encoder.marks = {"<|image_pad|>", "<|vision_start|>", "<|vision_end|>"};
    encoder.readers = {"qwen3vl", "qwen3vlmoe", "qwen35", "qwen35moe"};

    model.expect({"v.patch_embd.bias", "mm.0.bias", "mm.2.bias"});

    // The kernel spans two frames, and a picture is both.
    const int width = tower.width();
    const Value pixels = tower.pixels();
    Value x = model.linear(pixels, "v.patch_embd", width);
    x = model.add(x, model.linear(pixels, "v.patch_embd.later", width));
    const auto side = static_cast<int>(std::sqrt(model.heightOf("v.position_embd")));
    x = model.add(x, tower.positions({side, side}, TableFilter::AlignedBilinear));

    const auto tapped = tower.projector().metadata.integers("clip.vision.is_deepstack_layers");
    const Tower::Turn turn =
        tower.rotation({Axis::Row, Axis::Column}, tower.keys().positive("rope.freq_base", 10000), Pairing::Half);
    std::map<int, Value> taps;  // by layer
    for (int layer = 0; layer < tower.layerCount(); ++layer) {
        x = tower.layer(x, layer, turn);
        if (layer < std::ssize(tapped) && tapped[layer] != 0) taps[layer] = x;
    }
    const int features = 1 + static_cast<int>(taps.size());
    const int stride = Blueprint::product(features, width);
    x = tower.layerNorm(x, "v.post_ln");
    for (const auto& [layer, tap] : taps) x = model.concat(x, tap);

    const Value all = tower.merge(x);
    const auto cellOf = [&](int feature) {
        if (taps.empty()) return all;
        Value cell = all.slice(feature * width, width);
        for (int at = stride; at < all.width; at += stride)
            cell = model.concat(cell, all.slice(at + feature * width, width));
        return cell;
    };
    const auto hiddenOf = [&](Value cell, const std::string& name) {
        return model.activate(Activation::GeluErf, tower.project(cell, name));
    };
    Value token = tower.project(hiddenOf(cellOf(0), "mm.0"), "mm.2");
    const int tokenWidth = Blueprint::product(features, token.width) / features;
    int feature = 0;
    for (const auto& [layer, tap] : taps) {
        const std::string name = fmt::format("v.deepstack.{}.", layer);
        model.expect({name + "fc1.bias", name + "fc2.bias"});
        const Value hidden = hiddenOf(tower.layerNorm(cellOf(++feature), name + "norm"), name + "fc1");
        token = model.concat(token, model.linear(hidden, name + "fc2", tokenWidth));
    }
    return token;
}

void moveQwenWeight(ModelSource& projector, const std::string& from, const std::string& to) {
    if (const auto node = projector.weights.extract(from)) projector.weights[to] = node.mapped();
}

void completeQwen3Vision(ModelSource& projector) {
    const Hyperparameters keys(projector.metadata, "clip.vision");
    projector.metadata.set(keys.fullName("projector.scale_factor"), keys.count("spatial_merge_size", 2));
    projector.metadata.set(keys.fullName("attention.layer_norm_epsilon"), 1e-6);  // files give the language model's
    moveQwenWeight(projector, "v.patch_embd.weight.1", "v.patch_embd.later.weight");
}

void splitFrames(ModelSource& projector) {
    const auto found = projector.weights.find("v.patch_embd.weight");
    if (found == projector.weights.end()) return;
    const Weight both = found->second;
    const std::vector<int64_t>& shape = both.shape;
    if (shape.size() != 5 || shape[2] != 2 || both.rows() == 0)
        fail(Fault::Unsupported, "Tensor {} should span two frames.", both.name);
    for (const int frame : {0, 1}) {
        Weight& kernel = projector.weights[frame == 0 ? "v.patch_embd.weight" : "v.patch_embd.weight.1"];
        kernel = rowsOfEachBatch(both, shape[3] * shape[4], frame * shape[1], shape[1]);
        kernel.shape = {shape[0], shape[1], shape[3], shape[4]};
    }
}

// A checkpoint numbers the mergers from 0, and a projector by their layers.
void numberMergersByLayer(ModelSource& projector, int layers) {
    const std::string list = "visual.deepstack_merger_list";
    if (projector.weights.contains(list + ".0.norm.weight"))
        setVisionDefaults(projector, {{"deepstack_layers", std::vector<int64_t>{8, 16, 24}}});
    std::vector<int64_t> tapped(std::min(layers, 1024));
    int merger = 0;
    for (const int64_t layer : projector.metadata.integers("clip.vision.deepstack_layers")) {
        if (layer < 0 || layer >= std::ssize(tapped))
            fail(Fault::BadFile, "The model's deepstack_visual_indexes name layer {} of {}.", layer, layers);
        if (std::count(tapped.begin() + layer, tapped.end(), 1) > 0)
            fail(Fault::Unsupported, "The model's deepstack_visual_indexes must be rising.");
        tapped[layer] = 1;
        for (const auto& [from, to] :
             {Rename{"norm", "norm"}, Rename{"linear_fc1", "fc1"}, Rename{"linear_fc2", "fc2"}}) {
            for (const char* part : {"weight", "bias"}) {
                moveQwenWeight(projector, fmt::format("{}.{}.{}.{}", list, merger, from, part),
                               fmt::format("v.deepstack.{}.{}.{}", layer, to, part));
            }
        }
        ++merger;
    }
    projector.metadata.set("clip.vision.is_deepstack_layers", tapped);
}

void adjustQwen3Vision(ModelSource& projector) {
    setVisionDefaults(
        projector, {{"embedding_length", 1152}, {"block_count", 27}, {"attention.head_count", 16}, {"patch_size", 16}});
    splitFrames(projector);
    numberMergersByLayer(projector, Hyperparameters(projector.metadata, "clip.vision").count("block_count"));
}

}  // namespace

EncoderKind qwen3Vision() {
    return {"qwen3vl_merger",
            describeQwen3Vision,
            {.modelTypes = {"qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe"},
             .keys = {{"config.vision_config.hidden_size", "embedding_length"},
                      {"config.vision_config.depth", "block_count"},
                      {"config.vision_config.num_heads", "attention.head_count"},
                      {"config.vision_config.rope_parameters.rope_theta", "rope.freq_base"},
                      {"config.vision_config.patch_size", "patch_size"},
                      {"config.vision_config.spatial_merge_size", "spatial_merge_size"},
                      {"config.vision_config.deepstack_visual_indexes", "deepstack_layers"},
                      {"preprocessor.size.shortest_edge", "image_min_pixels"},
                      {"preprocessor.size.longest_edge", "image_max_pixels"},
                      {"preprocessor.min_pixels", "image_min_pixels"},
                      {"preprocessor.max_pixels", "image_max_pixels"},
                      {"preprocessor.image_mean", "image_mean"},
                      {"preprocessor.image_std", "image_std"}},
             .respellings = {{"model.language_model.visual.", "visual."}, {"model.visual.", "visual."}},
             .weights = {{"visual.patch_embed.proj", "v.patch_embd"},
                         {"visual.pos_embed", "v.position_embd"},
                         {"visual.merger.norm", "v.post_ln"},
                         {"visual.merger.linear_fc1", "mm.0"},
                         {"visual.merger.linear_fc2", "mm.2"}},
             .layers = "visual.blocks.",
             .layerWeights = {{"norm1", "ln1"},
                              {"attn.qkv", "attn_qkv"},
                              {"attn.proj", "attn_out"},
                              {"norm2", "ln2"},
                              {"mlp.linear_fc1", "ffn_up"},
                              {"mlp.linear_fc2", "ffn_down"}},
             .kept = "visual.",
             .adjust = adjustQwen3Vision},
            completeQwen3Vision};
}

}  // namespace dray
