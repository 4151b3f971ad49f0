// GLM-4.5, 4.5 Air, 4.6 and 4.7: grouped attention that rotates half of each head, and DeepSeek-V3's experts.

#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

Value describeGlm4Moe(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    requireSilu(keys);
    const Rotation rotate(model, Heads::keyWidthOf(keys), Pairing::Half);
    const int layers = model.countLayers();

    Value x = model.embed("token_embd", keys.count("embedding_length"));
    for (int layer = 0; layer < layers; ++layer) {
        model.beginLayer(layer);
        const Heads heads(keys);
        const GroupedAttention attend{.heads = heads,
                                      .rotate = rotate,
                                      .scoring = {heads.usualScale()},
                                      .normalises = model.has("attn_q_norm") || model.has("attn_k_norm")};
        x = model.add(x, attend(model, model.rmsNorm(x, "attn_norm")));
        const Value u = model.rmsNorm(x, "post_attention_norm");
        if (hasExperts(model)) model.expect({"exp_probs_b.bias"});
        x = model.add(
            x, hasExperts(model) ? sharedAndRoutedExperts(model, u) : denseFeedForward(model, u, Activation::Silu));
    }
    return model.logits(model.rmsNorm(model.beginHead(x), "output_norm"));
}

void repairGlm4Moe(ModelSource& source) { setDefault(source, "expert_gating_func", 2); }

void adjustGlm4Moe(ModelSource& source) {
    setDefaults(source, {{"attention.head_count_kv", 8},
                         {"attention.layer_norm_rms_epsilon", 1e-5},
                         {"context_length", 131072},
                         {"expert_gating_func", 2},
                         {"expert_used_count", 8},
                         {"expert_shared_count", 1},
                         {"expert_weights_norm", true}});
    setRotatedShare(source, 0.5);
    if (source.metadata.flag("config.use_qk_norm") == true)
        requireInLayers(source, "attn_q_norm.weight", "attn_q.weight");
    if (source.metadata.flag("config.attention_bias") == true) requireAttentionBiases(source);
}

}  // namespace

Architecture glm4Moe() {
    return {"glm4moe",
            describeGlm4Moe,
            repairGlm4Moe,
            {.modelTypes = {"glm4_moe"},
             .keys = {{"n_group", "expert_group_count"}, {"topk_group", "expert_group_used_count"}},
             .weights = {{"post_attention_layernorm", "post_attention_norm"}},
             .adjust = adjustGlm4Moe}};
}

}  // namespace dray
