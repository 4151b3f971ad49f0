#pragma once

#include <functional>
#include <optional>

#include "inference/models/blueprint.h"
#include "inference/models/rotation.h"

// Parts that many architectures share.
namespace dray {

// Refuses sizes beyond the limits, which keep every product of them within an int.
void checkHeads(int count, int keyWidth, int valueWidth);

// For architectures whose configuration could name another activation, though none of their models does.
void requireActivation(const Hyperparameters& keys, const std::string& expected);
inline void requireSilu(const Hyperparameters& keys) { requireActivation(keys, "silu"); }

struct Heads {
    // `suffix` ends the names of the keys that give the widths.
    explicit Heads(const Hyperparameters& keys, const std::string& suffix = "");

    // Layers may differ in their counts of heads, and still share this.
    static int keyWidthOf(const Hyperparameters& keys, const std::string& suffix = "");
    float usualScale() const;

    int queries;
    int shared;  // heads of keys and values
    int keyWidth;
    int valueWidth;
};

// Whether the current layer, which is number `layer`, has a sliding window. Unless the model says otherwise, all
// have one but the last of each `period`.
bool isWindowed(const Hyperparameters& keys, int layer, int period);

// attn_q, attn_k and attn_v (or attn_qkv), then attn_output.
struct GroupedAttention {
    Heads heads;
    Rotation rotate;
    Scoring scoring;
    std::optional<Value> gain;
    bool normalises = false;  // each head of queries and keys, by attn_q_norm and attn_k_norm
    bool gated = false;       // attn_q follows each head's query with a gate on its result
    bool hasSinks = false;    // attn_sinks

    Value operator()(Blueprint& model, Value x) const;
};

// A factor on each token's attention scores.
Value gainByPosition(Blueprint& model, const std::function<double(int position)>& gain);
// Llama 4's and Mistral's, which rises in steps, if the model has `attention.temperature_scale`.
std::optional<Value> steppedGain(Blueprint& model);

// ffn_gate and ffn_up, then ffn_down, each with `suffix` after its name.
Value gatedFeedForward(Blueprint& model, Value x, int width, Activation activation, const std::string& suffix = "");

// The same, as wide as the model's `feed_forward_length`.
Value denseFeedForward(Blueprint& model, Value x, Activation activation);
// Whether the current layer has experts, in a model whose first layers may be dense.
bool hasExperts(const Blueprint& model);

// ffn_gate_inp, with exp_probs_b if there is one, and the ffn_*_exps that it chooses, with their biases.
struct RoutedExperts {
    // `routing.used` comes from the model's keys.
    RoutedExperts(const Hyperparameters& keys, op::Route routing, Activation activationFunction);

    Value operator()(Blueprint& model, Value x) const;
    // For a router of another kind than ffn_gate_inp times x.
    Value operator()(Blueprint& model, Value x, Value logits) const;

    op::Route route;
    Activation activation;
    int count;
    int width;
};

// DeepSeek's and GLM's: routed as the `expert_*` keys say, plus the shared ffn_*_shexp.
Value sharedAndRoutedExperts(Blueprint& model, Value x);

// Capped by `final_logit_softcapping`, if the model has it.
Value cappedLogits(Blueprint& model, Value x);

}  // namespace dray
