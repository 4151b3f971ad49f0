#include "inference/models/import.h"

#include <array>

#include "inference/core/error.h"
#include "inference/formats/packed_weights.h"
#include "inference/formats/weight_views.h"
#include "inference/models/import_weights.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

constexpr auto kCommonKeys = std::to_array<Rename>({
    {"num_hidden_layers", "block_count"},
    {"hidden_size", "embedding_length"},
    {"intermediate_size", "feed_forward_length"},
    {"max_position_embeddings", "context_length"},
    {"num_attention_heads", "attention.head_count"},
    {"num_key_value_heads", "attention.head_count_kv"},
    {"head_dim", "attention.key_length"},
    {"rms_norm_eps", "attention.layer_norm_rms_epsilon"},
    {"num_local_experts", "expert_count"},
    {"num_experts", "expert_count"},
    {"n_routed_experts", "expert_count"},
    {"n_shared_experts", "expert_shared_count"},
    {"first_k_dense_replace", "leading_dense_block_count"},
    {"norm_topk_prob", "expert_weights_norm"},
    {"routed_scaling_factor", "expert_weights_scale"},
    {"num_experts_per_tok", "expert_used_count"},
    {"moe_intermediate_size", "expert_feed_forward_length"},
    {"hidden_act", "activation"},
    {"tie_word_embeddings", "tie_word_embeddings"},
    {"rope_theta", "rope.freq_base"},
});

// Under `rope_scaling` until transformers 4, and under `rope_parameters` since.
constexpr auto kRopeKeys = std::to_array<Rename>({
    {"rope_theta", "rope.freq_base"},
    {"type", "rope.scaling.type"},
    {"rope_type", "rope.scaling.type"},
    {"factor", "rope.scaling.factor"},
    {"original_max_position_embeddings", "rope.scaling.original_context_length"},
    {"low_freq_factor", "rope.scaling.low_freq_factor"},
    {"high_freq_factor", "rope.scaling.high_freq_factor"},
    {"beta_fast", "rope.scaling.yarn_beta_fast"},
    {"beta_slow", "rope.scaling.yarn_beta_slow"},
    {"truncate", "rope.scaling.yarn_truncate"},
    {"attention_factor", "rope.scaling.yarn_attn_factor"},
    {"mrope_section", "rope.dimension_sections"},
});

std::string keyOf(const ModelSource& source, std::string_view key) {
    return fmt::format("{}.{}", architectureNameOf(source), key);
}

// A model that also sees keeps its language model's keys one level down.
void liftTextConfig(Metadata& metadata) {
    constexpr std::string_view kNested = "config.text_config.";
    const Metadata::Entries entries = metadata.entries();
    for (const auto& [key, value] : entries) {
        if (!key.starts_with(kNested)) continue;
        if (const std::string lifted = "config." + key.substr(kNested.size()); !metadata.has(lifted)) {
            metadata.set(lifted, value);
        }
    }
}

void copyKeys(ModelSource& source, std::string_view prefix, std::span<const Rename> keys) {
    for (const Rename& key : keys) {
        if (const Metadata::Value* value = source.metadata.find(fmt::format("{}{}", prefix, key.from))) {
            setKey(source, key.to, *value);
        }
    }
}

}  // namespace

void setKey(ModelSource& source, std::string_view key, Metadata::Value value) {
    source.metadata.set(keyOf(source, key), std::move(value));
}

void setDefault(ModelSource& source, std::string_view key, Metadata::Value value) {
    if (!source.metadata.has(keyOf(source, key))) setKey(source, key, std::move(value));
}

void setDefaults(ModelSource& source, std::initializer_list<std::pair<std::string_view, Metadata::Value>> defaults) {
    for (const auto& [key, value] : defaults) setDefault(source, key, value);
}

void setLlamaDefaults(ModelSource& source) {
    // GGUF files have the rows of q and k reordered for adjacent pairs; the makers' files do not.
    setDefaults(source,
                {{"rope.half_pairing", true}, {"attention.layer_norm_rms_epsilon", 1e-6}, {"context_length", 2048}});
}

double ropeNumber(const ModelSource& source, std::string_view key, double fallback) {
    for (const char* place : {"rope_scaling.", "rope_parameters.", ""}) {
        if (const auto value = source.metadata.number(fmt::format("config.{}{}", place, key))) return *value;
    }
    return fallback;
}

bool statesRope(const ModelSource& source) {
    return source.metadata.hasPrefix("config.rope_parameters.") || source.metadata.hasPrefix("config.rope_scaling.");
}

void copyRopeKeys(ModelSource& source, std::string_view prefix) { copyKeys(source, prefix, kRopeKeys); }

void setRotatedShare(ModelSource& source, double fallback) {
    const double share = ropeNumber(source, "partial_rotary_factor", fallback);
    if (share <= 0 || share > 1)
        fail(Fault::BadFile, "The model's partial_rotary_factor is {}, which is no share.", share);
    const int width = Heads::keyWidthOf(Hyperparameters(source.metadata, architectureNameOf(source)));
    setKey(source, "rope.dimension_count", static_cast<int64_t>(width * share));
}

std::vector<int64_t> layersOfKind(const ModelSource& source, std::string_view kind, int period) {
    const int layers = Hyperparameters(source.metadata, architectureNameOf(source)).count("block_count");
    const auto types = source.metadata.texts("config.layer_types");
    if (layers > std::ssize(source.weights) || (!types.empty() && std::ssize(types) != layers)) {
        fail(Fault::BadFile, "The model claims {} layers, but it has {} tensors and {} layer_types.", layers,
             source.weights.size(), types.size());
    }
    std::vector<int64_t> marks(layers);
    for (int layer = 0; layer < layers; ++layer) {
        if (!types.empty() && types[layer] != kind && types[layer] != "full_attention") {
            fail(Fault::Unsupported,
                 "The model has a layer of the type {}, which Dray does not run in this architecture.", types[layer]);
        }
        marks[layer] = static_cast<int64_t>(types.empty() ? (layer + 1) % period != 0 : types[layer] == kind);
    }
    return marks;
}

void addOneToNorms(ModelSource& source, std::string_view except) {
    for (auto& [name, weight] : source.weights) {
        if (!name.ends_with("norm.weight") || (!except.empty() && name.ends_with(except))) continue;
        weight = mapped(weight, [](float value) { return 1 + value; });
    }
}

void requireInLayers(const ModelSource& source, std::string_view name, std::string_view beside) {
    for (const auto& [other, weight] : source.weights) {
        if (!other.ends_with(beside)) continue;
        const std::string wanted = other.substr(0, other.size() - beside.size()).append(name);
        if (!source.weights.contains(wanted)) {
            fail(Fault::BadFile, "{} lacks the tensor {}.", source.path.string(), wanted);
        }
    }
}

void requireAttentionBiases(const ModelSource& source) {
    for (const char* name : {"attn_q.bias", "attn_k.bias", "attn_v.bias"})
        requireInLayers(source, name, "attn_q.weight");
}

void applyImport(const Architecture& architecture, ModelSource& source) {
    source.metadata.set("general.architecture", std::string(architecture.name));
    liftTextConfig(source.metadata);
    copyKeys(source, "config.", kCommonKeys);
    copyRopeKeys(source, "config.rope_parameters.");
    copyRopeKeys(source, "config.rope_scaling.");
    copyKeys(source, "config.", architecture.import.keys);
    if (source.metadata.flag("config.is_causal") == false) setKey(source, "attention.causal", false);
    // Such a model can still be listed; describeModel gives the reason why it does not run.
    if (packingObstacle(source)) return;
    importWeights(architecture, source);
    if (architecture.import.adjust != nullptr) architecture.import.adjust(source);
    setDefault(source, "tie_word_embeddings", false);
}

}  // namespace dray
