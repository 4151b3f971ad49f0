// IBM's Granite mixtures of experts.

#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

Value describeGraniteMoe(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    const auto number = [&](std::string_view key, double fallback) {
        return static_cast<float>(keys.positive(key, fallback));
    };
    requireSilu(keys);
    const Heads heads(keys);
    const GroupedAttention attend{
        heads, Rotation(model, heads.keyWidth, Pairing::Adjacent), {number("attention.scale", heads.usualScale())}};
    const RoutedExperts routed(keys, {.renormalise = true}, Activation::Silu);
    const int sharedWidth = keys.count("expert_shared_feed_forward_length", 0);
    const float residualScale = number("residual_scale", 1);

    Value x = model.scale(model.embed("token_embd", keys.count("embedding_length")), number("embedding_scale", 1));
    for (int layer = 0; layer < keys.count("block_count"); ++layer) {
        model.beginLayer(layer);
        x = model.add(x, model.scale(attend(model, model.rmsNorm(x, "attn_norm")), residualScale));
        const Value u = model.rmsNorm(x, "ffn_norm");
        Value y = routed(model, u);
        if (sharedWidth > 0) y = model.add(y, gatedFeedForward(model, u, sharedWidth, Activation::Silu, "_shexp"));
        x = model.add(x, model.scale(y, residualScale));
    }
    return model.scale(model.logits(model.rmsNorm(model.beginHead(x), "output_norm")), 1 / number("logit_scale", 1));
}

void adjustGraniteMoe(ModelSource& source) {
    setLlamaDefaults(source);
    setDefault(source, "attention.scale", 1.0);
}

}  // namespace

Architecture graniteMoe() {
    return {"granitemoe",
            describeGraniteMoe,
            nullptr,
            {.modelTypes = {"granitemoe"},
             .keys = {{"attention_multiplier", "attention.scale"},
                      {"embedding_multiplier", "embedding_scale"},
                      {"residual_multiplier", "residual_scale"},
                      {"logits_scaling", "logit_scale"}},
             .weights = {{"block_sparse_moe.router.layer", "ffn_gate_inp"},
                         {"block_sparse_moe.input_linear", "ffn_gate_up_exps"},
                         {"block_sparse_moe.output_linear", "ffn_down_exps"},
                         {"block_sparse_moe.router", "ffn_gate_inp"},
                         {"block_sparse_moe.experts.gate_up_proj", "ffn_gate_up_exps.weight"},
                         {"block_sparse_moe.experts.down_proj", "ffn_down_exps.weight"}},
             .adjust = adjustGraniteMoe}};
}

}  // namespace dray
