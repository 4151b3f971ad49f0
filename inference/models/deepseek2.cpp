// DeepSeek-V2, V2.5, V3 and R1, Kimi K2 and K2.5, and GLM-4.7-Flash: latent attention, and shared and routed experts.

#include <algorithm>
#include <cmath>

#include "inference/formats/weight_views.h"
#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

// Older files have attn_kv_b, and give a head's widths as key_length and value_length. Newer ones have
// attn_k_b and attn_v_b, and give them under other keys.
struct Attention {
    Attention(Blueprint& model, const Hyperparameters& keys)
        : heads(keys.count("attention.head_count")),
          rank(keys.count("attention.kv_lora_rank")),
          turned(keys.count("rope.dimension_count")),
          keyWidth(keys.count("attention.key_length_mla", keys.count("attention.key_length"))),
          valueWidth(keys.count("attention.value_length_mla", keys.count("attention.value_length"))),
          rotate(model, keyWidth - 1, Pairing::Adjacent) {
        checkHeads(heads, keyWidth, valueWidth);
        checkHeads(1, rank, rank + turned);
        // YaRN sharpens the whole score here, and leaves the rotation's size alone.
        const bool yarn = keys.text("rope.scaling.type", "") == "yarn";
        const double stretch = yarn ? std::max(1.0, keys.number("rope.scaling.factor", 1)) : 1;
        const double sharpening = 1 + keys.number("rope.scaling.yarn_log_multiplier", 0) * std::log(stretch);
        scoring.scale = static_cast<float>(sharpening * sharpening / std::sqrt(keyWidth));
        gain = steppedGain(model);
    }

    op::LatentAttention operation(Blueprint& model, CacheId cache) const {
        const int plain = keyWidth - turned;
        const bool split = !model.has("attn_kv_b") && (model.has("attn_k_b") || model.has("attn_v_b"));
        const auto partOfJoined = [&](int first, int count) {
            return rowsOfEachBatch(model.weight("attn_kv_b", {rank, heads * (plain + valueWidth)}), heads, first,
                                   count);
        };
        const Weight toKeys = split ? model.weight("attn_k_b", {plain, rank, heads}) : partOfJoined(0, plain);
        const Weight toValues =
            split ? model.weight("attn_v_b", {rank, valueWidth, heads}) : partOfJoined(plain, valueWidth);
        // ik_llama.cpp's files hold both forms.
        for (const char* name : {"attn_k_b.", "attn_v_b."}) model.ignore(name);
        return {cache, model.graph().addWeight(toKeys, GraphWeight::Role::TwoWayMatrix),
                split, model.graph().addWeight(toValues, GraphWeight::Role::Matrix),
                heads, scoring};
    }

    Value operator()(Blueprint& model, Value x) const {
        const Value latent = model.linear(x, "attn_kv_a_mqa", rank + turned);
        Value q = model.has("attn_q") ? model.linear(x, "attn_q", heads * keyWidth)
                                      : model.linear(x, "attn_q_a", model.keys().count("attention.q_lora_rank"));
        if (!model.has("attn_q")) q = model.linear(model.rmsNorm(q, "attn_q_a_norm"), "attn_q_b", heads * keyWidth);
        const Value normalised = model.rmsNorm(latent.slice(0, rank), "attn_kv_a_norm");
        const CacheId cache = model.remember(model.concat(normalised, rotate(latent.slice(rank, turned), 1)), 1);
        std::vector inputs{rotate(q, heads, keyWidth - turned)};
        if (gain) inputs.push_back(*gain);
        return model.linear(model.graph().add(operation(model, cache), inputs, heads * valueWidth), "attn_output",
                            x.width);
    }

    int heads;
    int rank;
    int turned;
    int keyWidth;
    int valueWidth;
    Rotation rotate;
    Scoring scoring{};
    std::optional<Value> gain;
};

Value describeDeepseek2(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    requireSilu(keys);
    const Attention attend(model, keys);
    const int layers = model.countLayers();

    Value x = model.embed("token_embd", keys.count("embedding_length"));
    for (int layer = 0; layer < layers; ++layer) {
        model.beginLayer(layer);
        x = model.add(x, attend(model, model.rmsNorm(x, "attn_norm")));
        const Value u = model.rmsNorm(x, "ffn_norm");
        x = model.add(
            x, hasExperts(model) ? sharedAndRoutedExperts(model, u) : denseFeedForward(model, u, Activation::Silu));
    }
    return model.logits(model.rmsNorm(model.beginHead(x), "output_norm"));
}

// Published files lack keys that their makers' configurations have. The models are known by their shapes.
void repairDeepseek2(ModelSource& source) {
    const Hyperparameters keys(source.metadata, "deepseek2");
    const int experts = keys.count("expert_count", 0);
    const int used = keys.count("expert_used_count", 0);
    const int layers = keys.count("block_count", 0);
    // Routers with a bias are all sigmoid, and the converter says so only if the configuration does.
    const bool biased = std::ranges::any_of(
        source.weights, [](const auto& entry) { return entry.first.ends_with("exp_probs_b.bias"); });
    const bool glmFlash = (layers == 47 || layers == 48) && keys.count("vocab_size", 0) == 154880;
    if (biased || glmFlash) setDefault(source, "expert_gating_func", 2);
    const bool sigmoid = keys.count("expert_gating_func", 0) == 2;
    const bool v2 = experts == 160 && used == 6 && !sigmoid;
    const bool v3 = experts == 256 && used == 8 && sigmoid && keys.count("embedding_length") == 7168;
    if ((v2 || v3) && !keys.has("expert_group_count")) {
        setDefaults(source, {{"expert_group_count", 8}, {"expert_group_used_count", v2 ? 3 : 4}});
    }
    if (experts == 384 && source.metadata.text("tokenizer.ggml.pre") == "kimi-k2") {
        setDefault(source, "rope.scaling.yarn_beta_fast", 1.0);
    }
    if (keys.number("rope.scaling.yarn_log_multiplier", 0) != 0) {
        setDefault(source, "rope.scaling.yarn_attn_factor", 1.0);
    }
}

}  // namespace

Import deepseek2Import();

Architecture deepseek2() { return {"deepseek2", describeDeepseek2, repairDeepseek2, deepseek2Import()}; }

}  // namespace dray
