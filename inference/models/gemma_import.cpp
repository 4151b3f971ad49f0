#include "inference/models/gemma_import.h"

#include "inference/core/error.h"
#include "inference/models/hyperparameters.h"
#include "inference/models/import.h"

namespace dray {

std::vector<Rename> gemmaWeights(std::vector<Rename> own) {
    own.insert(own.end(), {{"post_attention_layernorm", "post_attention_norm"},
                           {"pre_feedforward_layernorm", "ffn_norm"},
                           {"post_feedforward_layernorm", "post_ffw_norm"}});
    return own;
}

void setGemmaKeys(ModelSource& source) {
    const Hyperparameters config(source.metadata, "config");
    setDefaults(source, {{"embedding_length", 2304},
                         {"feed_forward_length", 9216},
                         {"attention.head_count", 8},
                         {"attention.head_count_kv", 4},
                         {"attention.key_length", 256},
                         {"attention.layer_norm_rms_epsilon", 1e-6},
                         {"tie_word_embeddings", true}});
    setKey(source, "activation", config.text("hidden_activation", "gelu_pytorch_tanh"));
    setKey(source, "final_logit_softcapping", config.number("final_logit_softcapping", 0));
    if (config.has("sliding_window")) setKey(source, "attention.sliding_window", config.count("sliding_window"));
    if (config.flag("attention_bias", false)) requireInLayers(source, "attn_output.bias", "attn_output.weight");

    copyRopeKeys(source, "config.rope_parameters.full_attention.");
    setDefault(source, "rope.freq_base_swa", 10000.0);
    if (const std::string key = "rope_parameters.sliding_attention.rope_theta"; config.has(key))
        setKey(source, "rope.freq_base_swa", config.number(key));
    if (const std::string type = config.text("rope_parameters.sliding_attention.rope_type", "default");
        type != "default") {
        fail(Fault::Unsupported, "The model scales the positions in its windows by \"{}\", which Dray does not run.",
             type);
    }
}

}  // namespace dray
