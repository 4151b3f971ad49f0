// Mistral Small 3 and Ministral 3. They are llama, with their own size for YaRN's rotation and a gain on the scores.

#include <algorithm>
#include <cmath>

#include "inference/core/error.h"
#include "inference/models/import.h"
#include "inference/models/llama.h"

namespace dray {
namespace {

void setYarnMagnitude(ModelSource& source, double mscale, double mscaleAllDim) {
    if (mscale == 0 || mscaleAllDim == 0) return;
    const Hyperparameters keys(source.metadata, "mistral3");
    const double stretch = 0.1 * std::log(std::max(1.0, keys.number("rope.scaling.factor", 1)));
    setDefault(source, "rope.scaling.yarn_attn_factor", (1 + mscale * stretch) / (1 + mscaleAllDim * stretch));
}

// Unlike DeepSeek's files, these hold `mscale_all_dim` itself.
void repairMistral3(ModelSource& source) {
    setYarnMagnitude(source, 1, source.metadata.number("mistral3.rope.scaling.yarn_log_multiplier").value_or(0));
}

void adjustMinistral3(ModelSource& source) {
    setDefaults(source, {{"attention.head_count_kv", 8},
                         {"attention.key_length", 128},
                         {"attention.layer_norm_rms_epsilon", 1e-5},
                         {"context_length", 262144}});
    if (statesRope(source))
        return setKey(source, "attention.temperature_scale", ropeNumber(source, "llama_4_scaling_beta", 0));
    setKey(source, "rope.freq_base", 1e6);
    setDefaults(source, {{"rope.scaling.type", "yarn"},
                         {"rope.scaling.factor", 16.0},
                         {"rope.scaling.original_context_length", 16384},
                         {"rope.scaling.yarn_attn_factor", 1.0},
                         {"attention.temperature_scale", 0.1}});
}

void adjustMistral3(ModelSource& source) {
    const Hyperparameters config(source.metadata, "config");
    const bool wrapped = config.text("model_type", "") == "mistral3";
    const std::string type = wrapped ? config.text("text_config.model_type", "mistral") : "ministral3";
    if (type == "ministral3") {
        adjustMinistral3(source);
    } else if (type != "mistral") {
        fail(Fault::Unsupported, "Dray does not run mistral3 on the language model {}.", type);
    }
    setDefaults(source, {{"attention.head_count", 32},
                         {"attention.head_count_kv", 8},
                         {"context_length", 131072},
                         {"tie_word_embeddings", wrapped}});
    setLlamaDefaults(source);
    setYarnMagnitude(source, ropeNumber(source, "mscale", 0), ropeNumber(source, "mscale_all_dim", 0));
}

}  // namespace

Architecture mistral3() {
    return {
        "mistral3",
        describeLlama,
        repairMistral3,
        {.modelTypes = {"mistral3", "ministral3"},
         .keys = {{"sliding_window", "attention.sliding_window"}},
         .aside = {"vision_tower.", "multi_modal_projector.", "model.vision_tower.", "model.multi_modal_projector."},
         .adjust = adjustMistral3}};
}

}  // namespace dray
