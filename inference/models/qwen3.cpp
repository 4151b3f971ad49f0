// Qwen2 and 2.5; Qwen3, which normalises queries and keys, and its mixtures of experts; and Qwen3-VL's language models.

#include <algorithm>

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"
#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

// A picture's row holds its embedding, and then what is added to it after each of the first layers.
std::vector<Value> deepstackInputs(Blueprint& model, int width, int layers) {
    const int count = model.keys().count("n_deepstack_layers", 0);
    model.graph().pictureUse().extraWidth = Blueprint::product(count, width);
    std::vector<Value> inputs(std::min(count, layers));
    for (int layer = 0; layer < std::ssize(inputs); ++layer) {
        const int offset = (1 + layer) * width;
        inputs[layer] = model.graph().addInput(width, [offset](const TokenPlace& place, std::span<float> row) {
            if (place.picture == nullptr) {
                std::ranges::fill(row, 0.0F);
            } else {
                std::copy_n(place.picture + offset, row.size(), row.begin());
            }
        });
    }
    return inputs;
}

Value describeQwen(Blueprint& model, bool normalises, Rotation::Kind rotation) {
    const Hyperparameters& keys = model.keys();
    requireSilu(keys);
    const Rotation rotate(model, Heads::keyWidthOf(keys), Pairing::Half, rotation);
    const op::Route routing{.renormalise = keys.flag("expert_weights_norm", true)};
    const int layers = model.countLayers();

    Value x = model.embed("token_embd", keys.count("embedding_length"));
    const std::vector<Value> deepstack = deepstackInputs(model, x.width, layers);
    for (int layer = 0; layer < layers; ++layer) {
        model.beginLayer(layer);
        const Heads heads(keys);
        const GroupedAttention attend{
            .heads = heads, .rotate = rotate, .scoring = {heads.usualScale()}, .normalises = normalises};
        x = model.add(x, attend(model, model.rmsNorm(x, "attn_norm")));
        const Value u = model.rmsNorm(x, "ffn_norm");
        x = model.add(x, hasExperts(model) ? RoutedExperts(keys, routing, Activation::Silu)(model, u)
                                           : denseFeedForward(model, u, Activation::Silu));
        if (layer < std::ssize(deepstack)) x = model.add(x, deepstack[layer]);
    }
    return model.logits(model.rmsNorm(model.beginHead(x), "output_norm"));
}

Value describeQwen2(Blueprint& model) { return describeQwen(model, false, Rotation::Kind::Usual); }
Value describeQwen3(Blueprint& model) { return describeQwen(model, true, Rotation::Kind::Usual); }
Value describeQwen3Vl(Blueprint& model) { return describeQwen(model, true, Rotation::Kind::OnGrid); }

void adjustQwen(ModelSource& source) {
    if (source.metadata.flag("config.use_sliding_window") == true) {
        fail(Fault::Unsupported, "The model sets use_sliding_window, which Dray does not run in this architecture.");
    }
    setDefaults(source, {{"attention.layer_norm_rms_epsilon", 1e-6}, {"context_length", 32768}});
    if (source.metadata.flag("config.attention_bias") == true) requireAttentionBiases(source);
}

void adjustQwen2(ModelSource& source) {
    adjustQwen(source);
    requireAttentionBiases(source);
}

void adjustQwen3(ModelSource& source) {
    adjustQwen(source);
    setDefault(source, "attention.key_length", 128);
}

void adjustQwen3Moe(ModelSource& source) {
    adjustQwen(source);
    setDefaults(source, {{"attention.head_count_kv", 4}, {"expert_used_count", 8}, {"expert_weights_norm", false}});
}

void setQwen3VlKeys(ModelSource& source) {
    constexpr std::string_view kDeepstack = "config.vision_config.deepstack_visual_indexes";
    const int64_t deepstack = source.metadata.has(kDeepstack) ? std::ssize(source.metadata.integers(kDeepstack)) : 3;
    setDefaults(source, {{"n_deepstack_layers", deepstack},
                         {"context_length", 128000},
                         {"rope.freq_base", 500000.0},
                         {"rope.dimension_sections", std::vector<int64_t>{24, 20, 20}}});
}

void adjustQwen3Vl(ModelSource& source) {
    setQwen3VlKeys(source);
    adjustQwen3(source);
}

void adjustQwen3VlMoe(ModelSource& source) {
    setQwen3VlKeys(source);
    adjustQwen(source);
    setDefault(source, "expert_used_count", 4);
    setKey(source, "expert_weights_norm", true);
    // The makers store the experts transposed, and transformers 5 does not. At most one of the two is square.
    const Hyperparameters keys(source.metadata, "qwen3vlmoe");
    const auto isTransposed = [&](const auto& entry) {
        const auto& [name, weight] = entry;
        return (name.ends_with("ffn_gate_up_exps.weight") && weight.columns() != keys.count("embedding_length")) ||
               (name.ends_with("ffn_down_exps.weight") && weight.columns() != keys.count("expert_feed_forward_length"));
    };
    if (std::ranges::none_of(source.weights, isTransposed)) return;
    for (auto& [name, weight] : source.weights) {
        if (name.ends_with("_exps.weight")) weight = transposedInFile(weight);
    }
}

}  // namespace

Architecture qwen2() { return {"qwen2", describeQwen2, nullptr, {.modelTypes = {"qwen2"}, .adjust = adjustQwen2}}; }

Architecture qwen3() { return {"qwen3", describeQwen3, nullptr, {.modelTypes = {"qwen3"}, .adjust = adjustQwen3}}; }

Architecture qwen3Moe() {
    return {"qwen3moe", describeQwen3, nullptr, {.modelTypes = {"qwen3_moe"}, .adjust = adjustQwen3Moe}};
}

Architecture qwen3Vl() {
    return {"qwen3vl",
            describeQwen3Vl,
            nullptr,
            {.modelTypes = {"qwen3_vl"}, .aside = {"model.visual.", "visual."}, .adjust = adjustQwen3Vl}};
}

Architecture qwen3VlMoe() {
    return {"qwen3vlmoe",
            describeQwen3Vl,
            nullptr,
            {.modelTypes = {"qwen3_vl_moe"}, .aside = {"model.visual.", "visual."}, .adjust = adjustQwen3VlMoe}};
}

}  // namespace dray
