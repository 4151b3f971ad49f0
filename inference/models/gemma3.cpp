// Gemma 3: five layers with a window to each one without, and a norm on both sides of each branch.

#include <cmath>

#include "inference/core/error.h"
#include "inference/models/gemma_import.h"
#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

Value describeGemma3(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    requireActivation(keys, "gelu_pytorch_tanh");
    const Rotation global(model, Heads::keyWidthOf(keys), Pairing::Half);
    const Rotation local(model, Heads::keyWidthOf(keys), Pairing::Half, Rotation::Kind::Windowed);
    const int width = keys.count("embedding_length");

    Value x = model.scale(model.embed("token_embd", width), std::sqrt(static_cast<float>(width)));
    for (int layer = 0; layer < keys.count("block_count"); ++layer) {
        model.beginLayer(layer);
        const Heads heads(keys);
        const Scoring scoring{.scale = static_cast<float>(keys.positive("attention.scale", heads.usualScale())),
                              .window = isWindowed(keys, layer, 6) ? keys.count("attention.sliding_window", 0) : 0,
                              .seesAhead = true};
        const GroupedAttention attend{
            .heads = heads, .rotate = scoring.window > 0 ? local : global, .scoring = scoring, .normalises = true};
        x = model.add(x, model.rmsNorm(attend(model, model.rmsNorm(x, "attn_norm")), "post_attention_norm"));
        const Value y = denseFeedForward(model, model.rmsNorm(x, "ffn_norm"), Activation::GeluTanh);
        x = model.add(x, model.rmsNorm(y, "post_ffw_norm"));
    }
    return cappedLogits(model, model.rmsNorm(model.beginHead(x), "output_norm"));
}

// The files lack the scale. Only the 27B model, known by its layers, has an unusual one.
void repairGemma3(ModelSource& source) {
    const Hyperparameters keys(source.metadata, "gemma3");
    if (keys.count("block_count", 0) != 62) return;
    setDefault(source, "attention.scale",
               std::sqrt(1.0 * keys.count("attention.head_count") / keys.count("embedding_length")));
}

// The makers' configurations leave out whatever has its default.
void adjustGemma3(ModelSource& source) {
    const Hyperparameters config(source.metadata, "config");
    setGemmaKeys(source);
    setDefaults(
        source,
        {{"block_count", 26}, {"attention.sliding_window", 4096}, {"context_length", 131072}, {"rope.freq_base", 1e6}});
    setKey(source, "attention.scale", 1 / std::sqrt(config.positive("query_pre_attn_scalar", 256)));
    setKey(source, "attention.sliding_window_pattern",
           layersOfKind(source, "sliding_attention", config.count("sliding_window_pattern", 6)));
    setKey(source, "attention.causal",
           config.flag("is_causal", true) && !config.flag("use_bidirectional_attention", false));
    if (config.has("attn_logit_softcapping")) {
        fail(Fault::Unsupported,
             "The model sets attn_logit_softcapping, which Dray does not run in this architecture.");
    }
    addOneToNorms(source);
}

}  // namespace

Architecture gemma3() {
    return {
        "gemma3",
        describeGemma3,
        repairGemma3,
        {.modelTypes = {"gemma3", "gemma3_text"},
         .keys = {{"rope_local_base_freq", "rope.freq_base_swa"}},
         .weights = gemmaWeights(),
         .aside = {"vision_tower.", "multi_modal_projector.", "model.vision_tower.", "model.multi_modal_projector."},
         .adjust = adjustGemma3}};
}

}  // namespace dray
