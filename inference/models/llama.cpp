// Llama 1 to 3, SmolLM, Mistral, Mixtral, and SmolVLM's language model.

#include "inference/models/llama.h"

#include "inference/core/error.h"
#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {

Value describeLlama(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    requireSilu(keys);
    const Rotation rotate(model, Heads::keyWidthOf(keys), Pairing::Adjacent);
    const std::optional<Value> gain = steppedGain(model);
    const int window = keys.count("attention.sliding_window", 0);
    const bool routes = keys.count("expert_count", 0) > 0;

    Value x = model.embed("token_embd", keys.count("embedding_length"));
    for (int layer = 0; layer < keys.count("block_count"); ++layer) {
        model.beginLayer(layer);
        const Heads heads(keys);
        const GroupedAttention attend{heads, rotate, {.scale = heads.usualScale(), .window = window}, gain};
        x = model.add(x, attend(model, model.rmsNorm(x, "attn_norm")));
        const Value u = model.rmsNorm(x, "ffn_norm");
        x = model.add(x, routes ? RoutedExperts(keys, {.renormalise = true}, Activation::Silu)(model, u)
                                : denseFeedForward(model, u, Activation::Silu));
    }
    return model.logits(model.rmsNorm(model.beginHead(x), "output_norm"));
}

namespace {

void adjustLlama(ModelSource& source) {
    const auto type = source.metadata.text("config.model_type");
    if (type == "mixtral") {
        setDefaults(source, {{"rope.freq_base", 1e6},
                             {"attention.layer_norm_rms_epsilon", 1e-5},
                             {"expert_count", 8},
                             {"expert_used_count", 2}});
    }
    if (type == "idefics3" || type == "smolvlm") {
        const std::string inner = source.metadata.text("config.text_config.model_type").value_or("llama");
        if (inner != "llama") fail(Fault::Unsupported, "Dray does not run {} on the language model {}.", *type, inner);
        setDefault(source, "attention.head_count", 32);
    }
    setLlamaDefaults(source);
    const auto window = source.metadata.integer("config.sliding_window");
    if (window && (type == "mistral" || type == "mixtral")) setKey(source, "attention.sliding_window", *window);
}

}  // namespace

Architecture llama() {
    return {"llama",
            describeLlama,
            nullptr,
            {.modelTypes = {"llama", "mistral", "mixtral", "idefics3", "smolvlm"},
             .aside = {"model.vision_model.", "model.connector."},
             .adjust = adjustLlama}};
}

}  // namespace dray
