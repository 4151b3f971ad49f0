#include "inference/vision/tower.h"

#include <cmath>

#include "inference/models/layers.h"
#include "inference/vision/resize.h"

namespace dray {
namespace {

using Colour = std::array<double, 3>;

Colour colourOf(const Hyperparameters& keys, const Metadata& metadata, std::string_view key) {
    const std::span<const double> values = metadata.numbers(keys.fullName(key));
    if (values.size() != 3 || !std::isfinite(values[0] + values[1] + values[2])) {
        fail(Fault::BadFile, "The projector's {} should be three numbers.", keys.fullName(key));
    }
    return {values[0], values[1], values[2]};
}

// Channel, then row, then column, as a convolution's weights go.
PatchInput::Fill pixelsOfPatch(int side, const Colour& mean, const Colour& deviation) {
    if (std::ranges::min(deviation) <= 0) fail(Fault::BadFile, "The projector's image_std must be above 0.");
    std::array<std::array<float, 256>, 3> levels{};
    for (int channel = 0; channel < 3; ++channel) {
        for (int byte = 0; byte < 256; ++byte) {
            levels[channel][byte] = static_cast<float>((byte / 255.0 - mean[channel]) / deviation[channel]);
        }
    }
    return [=](const Patch& patch, std::span<const float> /*table*/, std::span<float> row) {
        auto out = row.begin();
        for (int channel = 0; channel < 3; ++channel) {
            for (int y = 0; y < side; ++y) {
                const uint8_t* pixels = patch.view.row(patch.row * side + y) + 3 * patch.column * side;
                for (int x = 0; x < side; ++x) *out++ = levels[channel][pixels[3 * x + channel]];
            }
        }
    };
}

int countUpTo(const Hyperparameters& keys, std::string_view key, int most) {
    const int count = keys.count(key);
    if (count > most)
        fail(Fault::BadFile, "The projector's {} is {}; the limit is {}.", keys.fullName(key), count, most);
    return count;
}

}  // namespace

Tower::Tower(const ModelSource& projector)
    : model_(projector, "clip.vision", "v.blk"),
      metadata_(projector.metadata),
      width_(keys().count("embedding_length")),
      heads_(keys().count("attention.head_count")) {
    if (width_ % heads_ != 0) fail(Fault::BadFile, "The projector claims {} heads in a width of {}.", heads_, width_);
    checkHeads(heads_, headWidth(), headWidth());
    description_.patchSide = countUpTo(keys(), "patch_size", 256);
    description_.cellSide = countUpTo(keys(), "projector.scale_factor", 16);
    for (auto& pair : caches_) {
        for (CacheId& cache : pair) cache = model_.graph().addCache(heads_, headWidth());
    }
}

Value Tower::input(int width, PatchInput::Fill fill, std::optional<Weight> table) {
    description_.inputs.push_back({model_.graph().addTensor(width, 0), std::move(fill), std::move(table)});
    return description_.inputs.back().value;
}

Value Tower::embedPatches(Size tableGrid) {
    const int side = description_.patchSide;
    const Value pixels = input(3 * side * side, pixelsOfPatch(side, colourOf(keys(), metadata_, "image_mean"),
                                                              colourOf(keys(), metadata_, "image_std")));
    const auto place = [tableGrid](const Patch& patch, std::span<const float> table, std::span<float> row) {
        interpolateCell(table, tableGrid, patch.grid, patch.column, patch.row, row);
    };
    const Weight table = model_.weight("v.position_embd", {width_, tableGrid.width, tableGrid.height});
    const Value positions = input(width_, place, table);
    return model_.add(model_.linear(pixels, "v.patch_embd", width_), positions);
}

Value Tower::layerNorm(Value x, std::string_view name) {
    return model_.layerNorm(x, name, static_cast<float>(keys().positive("attention.layer_norm_epsilon")));
}

Value Tower::attend(Value x, std::optional<Value> angles, int layer) {
    Graph& graph = model_.graph();
    std::array<Value, 3> parts;
    if (model_.has("attn_qkv")) {
        const Value all = model_.linear(x, "attn_qkv", 3 * width_);
        parts = {all.slice(0, width_), all.slice(width_, width_), all.slice(2 * width_, width_)};
    } else {
        parts = {model_.linear(x, "attn_q", width_), model_.linear(x, "attn_k", width_),
                 model_.linear(x, "attn_v", width_)};
    }
    auto [q, k, v] = parts;
    if (angles) {
        for (Value* turned : {&q, &k})
            *turned = graph.add(op::Rope{heads_, Pairing::Adjacent}, {*turned, *angles}, width_);
    }
    const auto [keyCache, valueCache] = caches_[layer % 2];
    graph.add(op::CacheWrite{keyCache}, {k}, 0);
    graph.add(op::CacheWrite{valueCache}, {v}, 0);

    graph.beginLayer();  // no patch can attend until all have their keys
    const Scoring scoring{.scale = 1 / std::sqrt(static_cast<float>(headWidth())), .seesAhead = true};
    return model_.linear(graph.add(op::Attention{keyCache, valueCache, heads_, scoring}, {q}, width_), "attn_out",
                         width_);
}

Value Tower::layers(Value x, std::optional<Value> angles) {
    if (!metadata_.flag("clip.use_gelu").value_or(false)) {
        fail(Fault::Unsupported, "The projector's activation is not GELU, the only one that Dray runs in an encoder.");
    }
    for (int layer = 0; layer < keys().count("block_count"); ++layer) {
        model_.nameLayer(layer);
        x = model_.add(x, attend(layerNorm(x, "ln1"), angles, layer));
        const Value hidden = project(layerNorm(x, "ln2"), "ffn_up");
        x = model_.add(x, model_.linear(model_.activate(Activation::GeluTanh, hidden), "ffn_down", width_));
    }
    model_.nameLayer(std::nullopt);
    return layerNorm(x, "v.post_ln");
}

Value Tower::merge(Value x) {
    const int patches = description_.cellSide * description_.cellSide;
    return model_.graph().beginHead(x, Blueprint::product(patches, x.width));
}

Value Tower::project(Value x, std::string_view name) { return model_.linear(x, name, model_.heightOf(name)); }

EncoderDescription Tower::finish(Value tokens) {
    constexpr int kMostPatches = 1 << 18;
    if (description_.mostPatches > kMostPatches) {
        fail(Fault::BadFile, "The projector takes {} patches at once; the limit is {}.", description_.mostPatches,
             kMostPatches);
    }
    description_.graph = model_.finish(tokens);
    return std::move(description_);
}

}  // namespace dray
