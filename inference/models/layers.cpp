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

void requireActivation(const Hyperparameters& keys, const std::string& expected) {
    if (const std::string activation = keys.text("activation", expected); activation != expected) {
        fail(Fault::Unsupported, "The model has the activation {}, which Dray does not run in this architecture.",
             activation);
    }
}

int Heads::keyWidthOf(const Hyperparameters& keys, const std::string& suffix) {
    const std::string key = "attention.key_length" + suffix;
    return keys.has(key) ? keys.count(key) : keys.count("embedding_length") / keys.count("attention.head_count");
}

Heads::Heads(const Hyperparameters& keys, const std::string& suffix)
    : queries(keys.count("attention.head_count")),
      shared(keys.count("attention.head_count_kv", queries)),
      keyWidth(keyWidthOf(keys, suffix)),
      valueWidth(keys.count("attention.value_length" + suffix, keyWidth)) {
    if (queries % shared != 0) {
        fail(Fault::BadFile, "The model's {} heads cannot share {} heads of keys evenly.", queries, shared);
    }
    checkHeads(queries, keyWidth, valueWidth);
}

float Heads::usualScale() const { return 1 / std::sqrt(static_cast<float>(keyWidth)); }

bool isWindowed(const Hyperparameters& keys, int layer, int period) {
    constexpr std::string_view kPattern = "attention.sliding_window_pattern";
    return keys.isList(kPattern) ? keys.count(kPattern, 0) != 0 : (layer + 1) % keys.count(kPattern, period) != 0;
}

Value GroupedAttention::operator()(Blueprint& model, Value x) const {
    const int queryWidth = heads.queries * heads.keyWidth;
    const int resultWidth = heads.queries * heads.valueWidth;
    if (gated && resultWidth != queryWidth) {
        fail(Fault::BadFile, "The model cannot gate heads of {} values by {}.", heads.valueWidth, heads.keyWidth);
    }
    const Blueprint::RowOrder gatesLast = [queryWidth, width = heads.keyWidth](int64_t row) {
        return row % queryWidth / width * 2 * width + row / queryWidth * width + row % width;
    };
    const std::vector<Value> qkv = model.linears(x, "attn_qkv",
                                                 {{"attn_q", gated ? 2 * queryWidth : queryWidth},
                                                  {"attn_k", heads.shared * heads.keyWidth},
                                                  {"attn_v", heads.shared * heads.valueWidth}},
                                                 gated ? gatesLast : nullptr);
    const auto turned = [&](Value y, std::string_view norm, int count) {
        return rotate(normalises ? model.rmsNorm(y, norm, count) : y, count);
    };
    op::Attention attention{
        .keys = model.remember(turned(qkv[1], "attn_k_norm", heads.shared), heads.shared, scoring.window),
        .values = model.remember(qkv[2], heads.shared, scoring.window),
        .heads = heads.queries,
        .scoring = scoring};
    if (hasSinks) attention.sinks = model.vector("attn_sinks.weight", heads.queries);
    std::vector inputs{turned(qkv[0].slice(0, queryWidth), "attn_q_norm", heads.queries)};
    if (gain) inputs.push_back(*gain);
    Value result = model.graph().add(attention, inputs, resultWidth);
    if (gated) result = model.glu(Activation::Sigmoid, qkv[0].slice(queryWidth, queryWidth), result);
    return model.linear(result, "attn_output", x.width);
}

Value gainByPosition(Blueprint& model, const std::function<double(int position)>& gain) {
    return model.graph().addInput(1, [gain](const TokenPlace& place, std::span<float> row) {
        row[0] = static_cast<float>(gain(place.position));
    });
}

std::optional<Value> steppedGain(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    const double slope = keys.number("attention.temperature_scale", 0);
    if (slope == 0) return std::nullopt;
    const int length = keys.count(keys.has("attention.temperature_length") ? "attention.temperature_length"
                                                                           : "rope.scaling.original_context_length");
    return gainByPosition(model,
                          [=](int position) { return 1 + slope * std::log(1 + std::floor(1.0 * position / length)); });
}

Value gatedFeedForward(Blueprint& model, Value x, int width, Activation activation, const std::string& suffix) {
    const Value gate = model.linear(x, "ffn_gate" + suffix, width);
    const Value up = model.linear(x, "ffn_up" + suffix, width);
    return model.linear(model.glu(activation, gate, up), "ffn_down" + suffix, x.width);
}

Value denseFeedForward(Blueprint& model, Value x, Activation activation) {
    return gatedFeedForward(model, x, model.keys().count("feed_forward_length"), activation);
}

bool hasExperts(const Blueprint& model) { return model.has("ffn_gate_inp") || model.has("ffn_down_exps"); }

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
    return (*this)(model, x, model.linear(x, "ffn_gate_inp", count));
}

Value RoutedExperts::operator()(Blueprint& model, Value x, Value logits) const {
    op::Route routing = route;
    routing.bias = model.bias("exp_probs_b", count);
    const Value choices = model.graph().add(routing, {logits}, 2 * route.used);
    // Where the two are stored together, each expert's gate rows come first.
    const auto half = [&](const char* name, int firstRow) -> ScaledMatrix {
        if (!model.has("ffn_gate_up_exps")) return model.matrix(name, {x.width, width, count});
        const Weight both = model.weight("ffn_gate_up_exps", {x.width, 2 * width, count});
        return {model.graph().addWeight(rowsOfEachBatch(both, count, firstRow, width), GraphWeight::Role::Matrix),
                model.scaleOf("ffn_gate_up_exps", count)};
    };
    const op::Experts experts{half("ffn_gate_exps", 0),
                              half("ffn_up_exps", width),
                              model.matrix("ffn_down_exps", {width, x.width, count}),
                              activation,
                              model.bias("ffn_gate_exps", width, count),
                              model.bias("ffn_up_exps", width, count),
                              model.bias("ffn_down_exps", x.width, count)};
    return model.graph().add(experts, {x, choices}, x.width);
}

Value sharedAndRoutedExperts(Blueprint& model, Value x) {
    const Hyperparameters& keys = model.keys();
    const int gating = keys.count("expert_gating_func", 0);
    if (gating > 2) {
        fail(Fault::Unsupported, "The model routes by gating function {}, which Dray does not know.", gating);
    }
    const auto scale = static_cast<float>(keys.number("expert_weights_scale", 0));
    const RoutedExperts routed(keys,
                               {.score = gating == 2 ? op::Route::Score::Sigmoid : op::Route::Score::Softmax,
                                .groups = std::max(1, keys.count("expert_group_count", 0)),
                                .groupsUsed = std::max(1, keys.count("expert_group_used_count", 0)),
                                .renormalise = keys.flag("expert_weights_norm", false),
                                .scale = scale == 0 ? 1 : scale},
                               Activation::Silu);
    const Value y = routed(model, x);
    const int shared = keys.count("expert_shared_count", 0);
    if (shared == 0) return y;
    return model.add(y,
                     gatedFeedForward(model, x, Blueprint::product(shared, routed.width), Activation::Silu, "_shexp"));
}

Value cappedLogits(Blueprint& model, Value x) {
    const auto cap = static_cast<float>(model.keys().number("final_logit_softcapping", 0));
    return cap > 0 ? model.scale(model.logits(x), 1, cap) : model.logits(x);
}

}  // namespace dray
