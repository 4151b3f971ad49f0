// Gemma 4's tower: layers like the language model's, with positions in two dimensions, and each cell's patches
// averaged.

#include <cmath>

#include "inference/formats/weight_views.h"
#include "inference/vision/encoder_kind.h"
#include "inference/vision/gemma4_parts.h"

namespace dray {
namespace {

Value gemma4Layers(Tower& tower, Value x) {
    Blueprint& model = tower.model();
    const bool clips = tower.keys().flag("clips", tower.projector().weights.contains("v.blk.0.attn_q.input_min"));
    const auto clipped = [&](Value value, const std::string& bounds) {
        if (!clips) return value;
        const op::Adjust clamp{.least = model.vector(bounds + "_min", 1), .most = model.vector(bounds + "_max", 1)};
        return model.graph().add(clamp, {value}, value.width);
    };
    const auto linear = [&](Value input, const std::string& name, int width) {
        return clipped(model.linear(clipped(input, name + ".input"), name, width), name + ".output");
    };
    const int layers = tower.layerCount();
    const int width = tower.width();
    const auto epsilon = static_cast<float>(tower.keys().positive("attention.layer_norm_rms_epsilon"));
    const double base = tower.keys().positive("rope.freq_base", 100);
    const Tower::Turn across = tower.rotation({Axis::Column}, base, Pairing::Half);
    const Tower::Turn down = tower.rotation({Axis::Row}, base, Pairing::Half, tower.headWidth() / 2);

    for (int layer = 0; layer < layers; ++layer) {
        model.nameLayer(layer);
        Value normed = model.rmsNorm(x, "ln1");
        const Value q = down(across(model.rmsNorm(linear(normed, "attn_q", width), "attn_q_norm", tower.heads())));
        const Value k = down(across(model.rmsNorm(linear(normed, "attn_k", width), "attn_k_norm", tower.heads())));
        const Value v = model.plainNorm(linear(normed, "attn_v", width), epsilon, tower.heads());
        x = model.add(x, model.rmsNorm(linear(tower.attend(q, k, v, 1), "attn_out", width), "attn_post_norm"));

        normed = model.rmsNorm(x, "ln2");
        const Value gate = linear(normed, "ffn_gate", model.heightOf("ffn_gate"));
        const Value hidden = model.glu(Activation::GeluTanh, gate, linear(normed, "ffn_up", gate.width));
        x = model.add(x, model.rmsNorm(linear(hidden, "ffn_down", width), "ffn_post_norm"));
    }
    model.nameLayer(std::nullopt);
    return x;
}

Value standardised(Blueprint& model, Value x) {
    Graph& graph = model.graph();
    const Weight negated = mapped(graph.weights()[model.vector("v.std_bias", x.width)].weight, std::negate());
    x = graph.add(op::Adjust{.bias = graph.addWeight(negated, GraphWeight::Role::Vector)}, {x}, x.width);
    return graph.add(op::Adjust{.factor = model.vector("v.std_scale", x.width)}, {x}, x.width);
}

Value describeGemma4v(Tower& tower) {
    Blueprint& model = tower.model();
    const Value positions = seeAsGemma4(tower);
    Value x = model.add(model.linear(tower.pixels(-1), "v.patch_embd", tower.width()), positions);
    x = tower.pool(gemma4Layers(tower, x), std::sqrt(static_cast<float>(tower.width())));
    if (tower.keys().flag("standardises", tower.projector().weights.contains("v.std_bias"))) x = standardised(model, x);
    return projectAsGemma4(tower, x);
}

void adjustGemma4v(ModelSource& projector) {
    setVisionDefaults(projector, {{"embedding_length", 768}, {"block_count", 16}, {"attention.head_count", 12}});
    adjustGemma4Vision(projector);
}

}  // namespace

EncoderKind gemma4Vision() {
    return {"gemma4v",
            describeGemma4v,
            {.modelTypes = {"gemma4"},
             .keys = {{"config.vision_config.hidden_size", "embedding_length"},
                      {"config.vision_config.num_hidden_layers", "block_count"},
                      {"config.vision_config.num_attention_heads", "attention.head_count"},
                      {"config.vision_config.rms_norm_eps", "attention.layer_norm_epsilon"},
                      {"config.vision_config.rope_parameters.rope_theta", "rope.freq_base"},
                      {"config.vision_config.patch_size", "patch_size"},
                      {"config.vision_config.pooling_kernel_size", "projector.scale_factor"},
                      {"config.vision_config.use_clipped_linears", "clips"},
                      {"config.vision_config.standardize", "standardises"},
                      {"preprocessor.do_normalize", "normalises"},
                      {"preprocessor.image_mean", "image_mean"},
                      {"preprocessor.image_std", "image_std"}},
             .respellings = {{".linear.", "."}},
             .weights = {{"model.vision_tower.patch_embedder.input_proj", "v.patch_embd"},
                         {"model.vision_tower.patch_embedder.position_embedding_table", "v.position_embd.weight"},
                         {"model.vision_tower.std_bias", "v.std_bias"},
                         {"model.vision_tower.std_scale", "v.std_scale"},
                         {"model.embed_vision.embedding_projection", "mm.input_projection"}},
             .layers = "model.vision_tower.encoder.layers.",
             .layerWeights = {{"input_layernorm", "ln1"},
                              {"self_attn.q_proj", "attn_q"},
                              {"self_attn.k_proj", "attn_k"},
                              {"self_attn.v_proj", "attn_v"},
                              {"self_attn.q_norm", "attn_q_norm"},
                              {"self_attn.k_norm", "attn_k_norm"},
                              {"self_attn.o_proj", "attn_out"},
                              {"post_attention_layernorm", "attn_post_norm"},
                              {"pre_feedforward_layernorm", "ln2"},
                              {"mlp.gate_proj", "ffn_gate"},
                              {"mlp.up_proj", "ffn_up"},
                              {"mlp.down_proj", "ffn_down"},
                              {"post_feedforward_layernorm", "ffn_post_norm"}},
             .kept = "model.vision_tower.",
             .adjust = adjustGemma4v},
            completeGemma4Vision};
}

}  // namespace dray
