#include "inference/models/layers.h"

#include <cmath>

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"

namespace dray {
namespace {

constexpr int kMaxHeads = 4096;

}  // namespace

void checkHeads(int count, int keyWidth, int valueWidth) {
    if (count > kMaxHeads || std::min(keyWidth, valueWidth) < 1 || std::max(keyWidth, valueWidth) > kMaxHeadWidth) {
        fail(Fault::BadFile, "The model claims {} heads of {} and {} values; the limits are {} heads of {}.", count,
             keyWidth, valueWidth, kMaxHeads, kMaxHeadWidth);
    }
}

void requireSilu(const Hyperparameters& keys) {
    if (const std::string activation = keys.text("activation", "silu"); activation != "silu") {
        fail(Fault::Unsupported, "The model has the activation {}, which Dray does not run in this architecture.",
             activation);
    }
}

Heads::Heads(const Hyperparameters& keys)
    : queries(keys.count("attention.head_count")),
      shared(keys.count("attention.head_count_kv", queries)),
      keyWidth(keys.count("attention.key_length", keys.count("embedding_length") / queries)),
      valueWidth(keys.count("attention.value_length", keyWidth)) {
    if (queries % shared != 0) {
        fail(Fault::BadFile, "The model's {} heads cannot share {} heads of keys evenly.", queries, shared);
    }
    checkHeads(queries, keyWidth, valueWidth);
}

float Heads::usualScale() const { return 1 / std::sqrt(static_cast<float>(keyWidth)); }

Value GroupedAttention::operator()(Blueprint& model, Value x) const {
    const int queryWidth = heads.queries * heads.keyWidth;
    const int keyWidth = heads.shared * heads.keyWidth;
    const int valueWidth = heads.shared * heads.valueWidth;
    const bool fused = model.has("attn_qkv");
    const Value all = fused ? model.linear(x, "attn_qkv", queryWidth + keyWidth + valueWidth) : Value{};
    const Value q = fused ? all.slice(0, queryWidth) : model.linear(x, "attn_q", queryWidth);
    const Value k = fused ? all.slice(queryWidth, keyWidth) : model.linear(x, "attn_k", keyWidth);
    const Value v = fused ? all.slice(queryWidth + keyWidth, valueWidth) : model.linear(x, "attn_v", valueWidth);

    const op::Attention attention{.keys = model.remember(rotate(k, heads.shared), heads.shared, scoring.window),
                                  .values = model.remember(v, heads.shared, scoring.window),
                                  .heads = heads.queries,
                                  .scoring = scoring};
    std::vector inputs{rotate(q, heads.queries)};
    if (gain) inputs.push_back(*gain);
    return model.linear(model.graph().add(attention, inputs, heads.queries * heads.valueWidth), "attn_output", x.width);
}

Value gainByPosition(Blueprint& model, const std::function<double(int position)>& gain) {
    return model.graph().addInput(1, [gain](const TokenPlace& place, std::span<float> row) {
        row[0] = static_cast<float>(gain(place.position));
    });
}

Value gatedFeedForward(Blueprint& model, Value x, int width, Activation activation, const std::string& suffix) {
    const Value gate = model.linear(x, "ffn_gate" + suffix, width);
    const Value up = model.linear(x, "ffn_up" + suffix, width);
    return model.linear(model.glu(activation, gate, up), "ffn_down" + suffix, x.width);
}

RoutedExperts::RoutedExperts(const Hyperparameters& keys, op::Route routing, Activation activationFunction)
    : route(routing),
      activation(activationFunction),
      count(keys.count("expert_count")),
      width(keys.count(keys.has("expert_feed_forward_length") ? "expert_feed_forward_length" : "feed_forward_length")) {
    route.used = keys.count("expert_used_count");
    if (count % route.groups != 0 || route.groupsUsed > route.groups ||
        route.used > count / route.groups * route.groupsUsed) {
        fail(Fault::BadFile, "The model cannot choose {} of its {} experts from {} of {} groups.", route.used, count,
             route.groupsUsed, route.groups);
    }
}

Value RoutedExperts::operator()(Blueprint& model, Value x) const {
    op::Route routing = route;
    routing.bias = model.bias("exp_probs_b", count);
    const Value choices = model.graph().add(routing, {model.linear(x, "ffn_gate_inp", count)}, 2 * route.used);
    // Where the two are stored together, each expert's gate rows come first.
    const auto half = [&](const char* name, int firstRow) -> ScaledMatrix {
        if (!model.has("ffn_gate_up_exps")) return model.matrix(name, {x.width, width, count});
        const Weight both = model.weight("ffn_gate_up_exps", {x.width, 2 * width, count});
        return {model.graph().addWeight(rowsOfEachBatch(both, count, firstRow, width), GraphWeight::Role::Matrix),
                model.scaleOf("ffn_gate_up_exps", count)};
    };
    const op::Experts experts{half("ffn_gate_exps", 0), half("ffn_up_exps", width),
                              model.matrix("ffn_down_exps", {width, x.width, count}), activation};
    return model.graph().add(experts, {x, choices}, x.width);
}

}  // namespace dray
