// Grok-2's checkpoint, whose experts are cut into one slice for each of eight GPUs.

#include <cmath>

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"
#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

// Sliced experts arrive as [columns, rows, slices, experts]. It is their hidden width that was cut.
void joinSlices(ModelSource& source, int64_t width) {
    for (auto& [name, weight] : source.weights) {
        if (weight.shape.size() != 4 || weight.bytes() == 0) continue;
        const bool down = name.ends_with("ffn_down_exps.weight");
        const int64_t slices = weight.shape[2];
        const int64_t sliceWidth = weight.shape[down ? 0 : 1];
        if (slices * sliceWidth < width) {
            fail(Fault::BadFile,
                 "Files are missing from {}: the experts need {} slices, and those from TP-{:03} on are not there. "
                 "Download them into the same folder.",
                 source.path.string(), (width + sliceWidth - 1) / sliceWidth, slices);
        }
        if (down) {
            weight = sideBySide(weight, slices);
        } else {
            weight.shape = {weight.shape[0], slices * sliceWidth, weight.shape[3]};
        }
    }
}

void adjustGrok(ModelSource& source) {
    const Hyperparameters config(source.metadata, "config");
    const Hyperparameters keys(source.metadata, "grok");
    setDefaults(source, {{"attention.output_scale", 1 / std::sqrt(Heads(keys).keyWidth)},
                         {"attn_logit_softcapping", 30.0},
                         {"router_logit_softcapping", 30.0}});
    if (config.number("attn_temperature_len", -1) > 1) {
        setKey(source, "attention.temperature_length", config.count("attn_temperature_len"));
    }
    // "original" keeps every frequency, and no method of the makers' scales the rotation.
    if (const std::string method = config.text("rope_type", ""); !method.empty()) {
        setKey(source, "rope.scaling.type", method == "original" ? "none" : method);
        setKey(source, "rope.scaling.yarn_attn_factor", 1.0);
    }
    if (config.flag("residual_moe", false)) requireInLayers(source, "ffn_gate.weight", "ffn_gate_inp.weight");
    joinSlices(source, keys.count("expert_feed_forward_length", keys.count("feed_forward_length")));
}

}  // namespace

Import grokImport() {
    return {.modelTypes = {"Grok1ForCausalLM"},  // its model_type is "git"
            .keys = {{"embedding_multiplier_scale", "embedding_scale"},
                     {"output_multiplier_scale", "logit_scale"},
                     {"attn_output_multiplier", "attention.output_scale"},
                     {"attn_logit_softcapping", "attn_logit_softcapping"},
                     {"router_logit_softcapping", "router_logit_softcapping"},
                     {"final_logit_softcapping", "final_logit_softcapping"},
                     {"scaling_factor", "rope.scaling.factor"},
                     {"original_max_position_embeddings", "rope.scaling.original_context_length"},
                     {"beta_fast", "rope.scaling.yarn_beta_fast"},
                     {"beta_slow", "rope.scaling.yarn_beta_slow"}},
            .weights = {{"pre_attn_norm", "attn_norm"},
                        {"post_attn_norm", "attn_output_norm"},
                        {"pre_moe_norm", "ffn_norm"},
                        {"post_moe_norm", "post_ffw_norm"}},
            .adjust = adjustGrok};
}

}  // namespace dray
