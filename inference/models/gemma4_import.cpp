// The checkpoints of Gemma 4, the "unified" one included.

#include <charconv>

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"
#include "inference/models/gemma_import.h"
#include "inference/models/hyperparameters.h"
#include "inference/models/import.h"

namespace dray {
namespace {

// Published configurations give the heads of the layers without a window, and newer ones each layer's that differ.
void setGemma4Heads(ModelSource& source, const Hyperparameters& config, std::span<const int64_t> windowed) {
    constexpr std::string_view kByLayer = "config.per_layer_config.";
    const bool byLayer = source.metadata.hasPrefix(kByLayer);
    const int localWidth = config.count("head_dim", 256);
    int64_t globalWidth = byLayer ? localWidth : config.count("global_head_dim", 512);
    const bool keysAreValues = config.flag("attention_k_eq_v", false);
    std::vector<int64_t> shared(windowed.size(), config.count("num_key_value_heads", 4));
    for (size_t layer = 0; layer < shared.size(); ++layer) {
        if (byLayer || !keysAreValues || windowed[layer] != 0) continue;
        shared[layer] = config.count("num_global_key_value_heads", static_cast<int>(shared[layer]));
    }
    for (const auto& [key, value] : source.metadata.entries()) {
        if (!key.starts_with(kByLayer)) continue;
        size_t layer = shared.size();
        const std::string_view name =
            std::from_chars(key.c_str() + kByLayer.size(), key.c_str() + key.size(), layer).ptr;
        if (layer < shared.size() && name == ".num_key_value_heads") {
            shared[layer] = source.metadata.integer(key).value_or(0);
        } else if (layer < shared.size() && windowed[layer] == 0 && name == ".head_dim") {
            globalWidth = source.metadata.integer(key).value_or(0);
        } else {
            fail(Fault::Unsupported, "The model sets {}, which Dray does not run.", key);
        }
    }
    setKey(source, "attention.head_count_kv", shared);
    setKey(source, "attention.key_length", globalWidth);
    setKey(source, "attention.key_length_swa", localWidth);
    setKey(source, "attention.keys_are_values", keysAreValues);
}

// "Proportional" rotation leaves the slower pairs still. As in GGUF files, their frequencies get a vast divisor.
void setGemma4Rotation(ModelSource& source, const Hyperparameters& config) {
    const Hyperparameters keys(source.metadata, "gemma4");
    const bool stated = statesRope(source);
    setDefault(source, "rope.freq_base", 1e6);
    if (stated && keys.text("rope.scaling.type", "") != "proportional") return;
    setKey(source, "rope.scaling.type", "linear");
    const int pairs = keys.count("attention.key_length") / 2;
    const double turning =
        pairs * config.positive("rope_parameters.full_attention.partial_rotary_factor", stated ? 1 : 0.25);
    source.weights["rope_freqs.weight"] =
        computed(pairs, [turning](int64_t pair) { return static_cast<double>(pair + 1) <= turning ? 1 : 1e30F; });
}

void adjustGemma4(ModelSource& source) {
    const Hyperparameters config(source.metadata, "config");
    const bool unified = config.text("model_type", "").starts_with("gemma4_unified");
    setGemmaKeys(source);
    setDefaults(source, {{"block_count", 30},
                         {"attention.sliding_window", unified ? 1024 : 512},
                         {"context_length", unified ? 262144 : 131072},
                         {"embedding_length_per_layer_input", unified ? 0 : 256}});
    const std::string bothWays = config.text("use_bidirectional_attention", unified ? "vision" : "");
    setKey(source, "attention.sees_ahead", bothWays == "vision");
    if (bothWays == "all") setKey(source, "attention.causal", false);

    std::vector<int64_t> windowed = layersOfKind(source, "sliding_attention", 6);
    windowed.back() = 0;  // transformers insists
    setKey(source, "attention.sliding_window_pattern", windowed);
    setGemma4Heads(source, config, windowed);
    setGemma4Rotation(source, config);
    if (config.flag("use_double_wide_mlp", false)) {
        std::vector<int64_t> widths(windowed.size(), config.count("intermediate_size", 9216));
        const int64_t first = std::max<int64_t>(0, std::ssize(widths) - config.count("num_kv_shared_layers", 0));
        for (int64_t& width : std::span(widths).subspan(first)) width *= 2;
        setKey(source, "feed_forward_length", widths);
    }
    requireInLayers(source, "layer_output_scale.weight", "attn_norm.weight");
    if (config.flag("enable_moe_block", false)) requireInLayers(source, "ffn_gate_inp.weight", "attn_norm.weight");
}

}  // namespace

Import gemma4Import() {
    return {.modelTypes = {"gemma4", "gemma4_text", "gemma4_unified", "gemma4_unified_text"},
            .keys = {{"num_kv_shared_layers", "attention.shared_kv_layers"},
                     {"hidden_size_per_layer_input", "embedding_length_per_layer_input"},
                     {"top_k_experts", "expert_used_count"},
                     {"expert_intermediate_size", "expert_feed_forward_length"}},
            .weights = gemmaWeights({{"model.embed_tokens_per_layer", "per_layer_token_embd"},
                                     {"model.per_layer_model_projection", "per_layer_model_proj"},
                                     {"model.per_layer_projection_norm", "per_layer_proj_norm"},
                                     {"per_layer_input_gate", "inp_gate"},
                                     {"per_layer_projection", "proj"},
                                     {"post_per_layer_input_norm", "post_norm"},
                                     {"layer_scalar", "layer_output_scale.weight"},
                                     {"pre_feedforward_layernorm_2", "pre_ffw_norm_2"},
                                     {"post_feedforward_layernorm_1", "post_ffw_norm_1"},
                                     {"post_feedforward_layernorm_2", "post_ffw_norm_2"},
                                     {"router.proj", "ffn_gate_inp"},
                                     {"router.scale", "ffn_gate_inp.scale"},
                                     {"router.per_expert_scale", "ffn_down_exps.scale"},
                                     {"experts.gate_up_proj", "ffn_gate_up_exps.weight"},
                                     {"experts.down_proj", "ffn_down_exps.weight"}}),
            .aside = {"model.vision_tower.", "model.vision_embedder.", "model.embed_vision.", "model.audio_tower.",
                      "model.embed_audio."},
            .adjust = adjustGemma4};
}

}  // namespace dray
