// OpenAI's gpt-oss: a window in every other layer, attention sinks, and biases everywhere.

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"
#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

Value describeGptOss(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    const Rotation rotate(model, Heads::keyWidthOf(keys), Pairing::Half);

    Value x = model.embed("token_embd", keys.count("embedding_length"));
    for (int layer = 0; layer < keys.count("block_count"); ++layer) {
        model.beginLayer(layer);
        const Heads heads(keys);
        const int window = isWindowed(keys, layer, 2) ? keys.count("attention.sliding_window") : 0;
        const GroupedAttention attend{.heads = heads,
                                      .rotate = rotate,
                                      .scoring = {.scale = heads.usualScale(), .window = window},
                                      .hasSinks = true};
        x = model.add(x, attend(model, model.rmsNorm(x, "attn_norm")));
        const RoutedExperts routed(keys, {.renormalise = true}, Activation::ClampedSwish);
        x = model.add(x, routed(model, model.rmsNorm(x, "post_attention_norm")));
        model.expect({"ffn_gate_inp.bias", "ffn_gate_exps.bias", "ffn_up_exps.bias", "ffn_down_exps.bias"});
    }
    return model.logits(model.rmsNorm(model.beginHead(x), "output_norm"));
}

// The makers do not round the ends of YaRN's ramp, and older files do not say so.
void repairGptOss(ModelSource& source) { setDefault(source, "rope.scaling.yarn_truncate", false); }

// Gate and up take turns, row by row. Unless they are MXFP4, the experts' matrices are also stored transposed.
void arrangeGptOssExperts(ModelSource& source) {
    constexpr std::string_view kBoth = "ffn_gate_up_exps";
    decltype(source.weights) arranged;
    for (auto& [name, weight] : source.weights) {
        const bool isMatrix = name.ends_with("_exps.weight");
        if (isMatrix && weight.format != Format::MXFP4) weight = transposedInFile(weight);
        const size_t at = name.find(kBoth);
        if (at == std::string::npos) {
            arranged[name] = weight;
            continue;
        }
        for (const auto& [half, first] : {std::pair{"ffn_gate_exps", 0}, {"ffn_up_exps", 1}}) {
            arranged[std::string(name).replace(at, kBoth.size(), half)] =
                isMatrix ? everyOtherRow(weight, first) : everyOtherColumn(weight, first);
        }
    }
    source.weights = std::move(arranged);
}

void adjustGptOss(ModelSource& source) {
    const Hyperparameters config(source.metadata, "config");
    for (const auto& [key, value] : {std::pair{"swiglu_limit", 7.0}, {"swiglu_alpha", 1.702}}) {
        if (config.number(key, value) != value)
            fail(Fault::Unsupported, "Dray runs gpt-oss only with a {} of {}.", key, value);
    }
    setDefaults(source, {{"attention.head_count_kv", 8},
                         {"attention.key_length", 64},
                         {"attention.sliding_window", 128},
                         {"attention.layer_norm_rms_epsilon", 1e-5},
                         {"context_length", 131072},
                         {"expert_used_count", 4},
                         {"rope.freq_base", 150000.0}});
    if (!statesRope(source)) {
        setDefaults(source, {{"rope.scaling.type", "yarn"},
                             {"rope.scaling.factor", 32.0},
                             {"rope.scaling.original_context_length", 4096},
                             {"rope.scaling.yarn_truncate", false}});
    }
    setKey(source, "attention.sliding_window_pattern", layersOfKind(source, "sliding_attention", 2));
    if (config.flag("attention_bias", true)) {
        requireAttentionBiases(source);
        requireInLayers(source, "attn_output.bias", "attn_output.weight");
    }
    arrangeGptOssExperts(source);
}

}  // namespace

Architecture gptOss() {
    return {"gpt-oss",
            describeGptOss,
            repairGptOss,
            {.modelTypes = {"gpt_oss"},
             .keys = {{"sliding_window", "attention.sliding_window"}},
             .weights = {{"self_attn.sinks", "attn_sinks.weight"},
                         {"post_attention_layernorm", "post_attention_norm"},
                         {"mlp.router", "ffn_gate_inp"},
                         {"mlp.experts.gate_up_proj_bias", "ffn_gate_up_exps.bias"},
                         {"mlp.experts.down_proj_bias", "ffn_down_exps.bias"}},
             .adjust = adjustGptOss}};
}

}  // namespace dray
