// The checkpoints of DeepSeek, Kimi and GLM-4.7-Flash. They become GGUF's older form, with attn_kv_b, which needs
// no transposing.

#include <algorithm>
#include <cmath>

#include "inference/core/error.h"
#include "inference/models/hyperparameters.h"
#include "inference/models/import.h"

namespace dray {
namespace {

void setRouting(ModelSource& source, const Hyperparameters& config) {
    const bool second = config.text("model_type", "") == "deepseek_v2";
    const std::string scoring = config.text("scoring_func", second ? "softmax" : "sigmoid");
    const std::string method = config.text("topk_method", second ? "greedy" : "noaux_tc");
    if ((scoring != "softmax" && scoring != "sigmoid") ||
        (method != "greedy" && method != "group_limited_greedy" && method != "noaux_tc")) {
        fail(Fault::Unsupported, "The model routes by {} and {}, which Dray does not know.", scoring, method);
    }
    setKey(source, "expert_gating_func", scoring == "sigmoid" ? 2 : 1);
    setKey(source, "expert_group_count", method == "greedy" ? 1 : config.count("n_group", 8));
    setKey(source, "expert_group_used_count", method == "greedy" ? 1 : config.count("topk_group", 4));
    if (method == "noaux_tc") requireInLayers(source, "exp_probs_b.bias", "ffn_gate_inp.weight");
    setDefaults(source, {{"expert_weights_norm", !second},
                         {"expert_weights_scale", second ? 1.0 : 2.5},
                         {"expert_shared_count", second ? 2 : 1},
                         {"leading_dense_block_count", second ? 0 : 3},
                         {"context_length", second ? 2048 : 4096}});
    if (!second) setDefault(source, "expert_used_count", 8);
}

// `mscale_all_dim` sharpens the whole score, and `mscale` is what the rotated part is to get in all.
void setYarn(ModelSource& source, const Hyperparameters& config) {
    const Hyperparameters keys(source.metadata, "deepseek2");
    if (keys.text("rope.scaling.type", "") != "yarn") return;
    const auto slope = [&](const std::string& name, double fallback) {
        return 0.1 * config.number("rope_scaling." + name, config.number("rope_parameters." + name, fallback));
    };
    const double stretch = std::log(std::max(1.0, keys.number("rope.scaling.factor", 1)));
    const double whole = slope("mscale_all_dim", 0);
    setKey(source, "rope.scaling.yarn_log_multiplier", whole);
    setDefault(source, "rope.scaling.yarn_attn_factor", (1 + slope("mscale", 1) * stretch) / (1 + whole * stretch));
}

// Where they differ from DeepSeek-V3's.
void setGlmFlashDefaults(ModelSource& source) {
    for (const auto& [key, value] : {std::pair{"config.qk_nope_head_dim", 192},
                                     {"config.v_head_dim", 256},
                                     {"config.n_group", 1},
                                     {"config.topk_group", 1}}) {
        if (!source.metadata.has(key)) source.metadata.set(key, value);
    }
    setDefaults(source, {{"attention.layer_norm_rms_epsilon", 1e-5},
                         {"expert_weights_scale", 1.8},
                         {"expert_used_count", 4},
                         {"context_length", 202752}});
    if (source.weights.contains("blk.0.attn_q_a.weight")) setDefault(source, "attention.q_lora_rank", 768);
}

void adjustDeepseek2(ModelSource& source) {
    const Hyperparameters config(source.metadata, "config");
    if (config.text("model_type", "") == "glm4_moe_lite") setGlmFlashDefaults(source);
    const int turned = config.count("qk_rope_head_dim", 64);
    setKey(source, "rope.dimension_count", turned);
    setKey(source, "attention.key_length", config.count("qk_nope_head_dim", 128) + turned);
    setKey(source, "attention.value_length", config.count("v_head_dim", 128));
    setKey(source, "attention.head_count_kv", config.count("num_attention_heads"));
    setDefaults(source, {{"attention.kv_lora_rank", 512}, {"attention.layer_norm_rms_epsilon", 1e-6}});
    if (source.weights.contains("blk.0.attn_q_a.weight")) setDefault(source, "attention.q_lora_rank", 1536);
    if (!config.flag("rope_interleave", true)) setKey(source, "rope.half_pairing", true);
    setRouting(source, config);
    setYarn(source, config);
}

}  // namespace

Import deepseek2Import() {
    return {.modelTypes = {"deepseek_v2", "deepseek_v3", "kimi_k2", "kimi_k25", "glm4_moe_lite"},
            .keys = {{"q_lora_rank", "attention.q_lora_rank"}, {"kv_lora_rank", "attention.kv_lora_rank"}},
            .weights = {{"self_attn.q_a_proj", "attn_q_a"},
                        {"self_attn.q_a_layernorm", "attn_q_a_norm"},
                        {"self_attn.q_b_proj", "attn_q_b"},
                        {"self_attn.kv_a_proj_with_mqa", "attn_kv_a_mqa"},
                        {"self_attn.kv_a_layernorm", "attn_kv_a_norm"},
                        {"self_attn.kv_b_proj", "attn_kv_b"}},
            .aside = {"vision_tower.", "mm_projector.", "model.vision_tower.", "model.mm_projector."},
            .adjust = adjustDeepseek2};
}

}  // namespace dray
