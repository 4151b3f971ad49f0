// The checkpoints of Qwen3.5 and its successors.

#include <cmath>

#include "inference/formats/weight_views.h"
#include "inference/models/blueprint.h"
#include "inference/models/import.h"

namespace dray {
namespace {

void adjustQwen35(ModelSource& source) {
    const Hyperparameters config(source.metadata, "config");
    const bool routes = architectureNameOf(source) == "qwen35moe";
    setDefaults(source, {{"attention.head_count", 16},
                         {"attention.head_count_kv", routes ? 2 : 4},
                         {"attention.key_length", 256},
                         {"attention.layer_norm_rms_epsilon", 1e-6},
                         {"context_length", 32768},
                         {"rope.dimension_sections", std::vector<int64_t>{11, 11, 10}}});
    if (routes) {
        setDefaults(source, {{"expert_used_count", 8},
                             {"expert_feed_forward_length", 512},
                             {"expert_shared_feed_forward_length", 512}});
    }
    setRotatedShare(source, 0.25);
    setKey(source, "attention.recurrent_layers",
           layersOfKind(source, "linear_attention", config.count("full_attention_interval", 4)));

    const int heads = config.count("linear_num_value_heads", 32);
    setKey(source, "ssm.time_step_rank", heads);
    setKey(source, "ssm.inner_size", Blueprint::product(heads, config.count("linear_value_head_dim", 128)));
    setKey(source, "ssm.group_count", config.count("linear_num_key_heads", 16));
    setKey(source, "ssm.state_size", config.count("linear_key_head_dim", 128));
    setKey(source, "ssm.conv_kernel", config.count("linear_conv_kernel_dim", 4));
    // GGUF files have the heads of values reordered; the makers' files do not.
    setKey(source, "ssm.keys_take_turns", false);

    if (config.flag("attention_bias", false)) requireAttentionBiases(source);
    addOneToNorms(source, "ssm_norm.weight");
    for (auto& [name, weight] : source.weights) {
        if (name.ends_with(".ssm_a")) weight = mapped(weight, [](float logarithm) { return -std::exp(logarithm); });
    }
}

}  // namespace

Import qwen35Import(std::vector<std::string_view> modelTypes) {
    return {.modelTypes = std::move(modelTypes),
            .keys = {{"shared_expert_intermediate_size", "expert_shared_feed_forward_length"}},
            .weights = {{"linear_attn.in_proj_qkv", "attn_qkv"},
                        {"linear_attn.in_proj_z", "attn_gate"},
                        {"linear_attn.in_proj_b", "ssm_beta"},
                        {"linear_attn.in_proj_a", "ssm_alpha"},
                        {"linear_attn.conv1d", "ssm_conv1d"},
                        {"linear_attn.A_log", "ssm_a"},
                        {"linear_attn.dt_bias", "ssm_dt.bias"},
                        {"linear_attn.norm", "ssm_norm"},
                        {"linear_attn.out_proj", "ssm_out"},
                        {"post_attention_layernorm", "post_attention_norm"},
                        {"mlp.shared_expert.gate_proj", "ffn_gate_shexp"},
                        {"mlp.shared_expert.up_proj", "ffn_up_shexp"},
                        {"mlp.shared_expert.down_proj", "ffn_down_shexp"},
                        {"mlp.shared_expert_gate", "ffn_gate_inp_shexp"}},
            .aside = {"model.visual.", "visual."},
            .adjust = adjustQwen35};
}

}  // namespace dray
