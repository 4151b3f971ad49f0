// Qwen3.5 and its successors, dense or with experts: three layers of gated delta net to each one of gated attention.

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"
#include "inference/models/architecture.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

struct DeltaNet {
    explicit DeltaNet(const Hyperparameters& keys)
        : keyHeads(keys.count("ssm.group_count")),
          keyWidth(keys.count("ssm.state_size")),
          heads(keys.count("ssm.time_step_rank")),
          valueWidth(keys.count("ssm.inner_size") / heads),
          taps(keys.count("ssm.conv_kernel")),
          keysTakeTurns(keys.flag("ssm.keys_take_turns", true)) {
        checkHeads(heads, keyWidth, valueWidth);
        if (heads % keyHeads != 0 || keys.count("ssm.inner_size") % heads != 0) {
            fail(Fault::BadFile, "The model's delta net cannot share {} values and {} heads of keys among {} heads.",
                 keys.count("ssm.inner_size"), keyHeads, heads);
        }
        if (std::max(keyWidth, valueWidth) > op::DeltaRule::kWidestHead || taps < 2 || taps > op::Convolve::kMostTaps) {
            fail(Fault::Unsupported,
                 "The model's delta net has heads of {} by {} and {} taps; Dray runs heads of up to {}, and 2 to {} "
                 "taps.",
                 keyWidth, valueWidth, taps, op::DeltaRule::kWidestHead, op::Convolve::kMostTaps);
        }
    }

    Value operator()(Blueprint& model, Value x) const {
        Graph& graph = model.graph();
        const int resultWidth = heads * valueWidth;
        const int mixedWidth = 2 * keyHeads * keyWidth + resultWidth;
        const auto mixedAndGate =
            model.linears(x, "attn_qkv_gate", {{"attn_qkv", mixedWidth}, {"attn_gate", resultWidth}});
        const auto betaAndAlpha = model.linears(x, "ssm_beta_alpha", {{"ssm_beta", heads}, {"ssm_alpha", heads}});
        const Weight byTap = transposed(model.weight("ssm_conv1d", {taps, mixedWidth}));
        const op::Convolve convolve{graph.addState(taps - 1, mixedWidth),
                                    graph.addWeight(byTap, GraphWeight::Role::Vector)};
        const Value mixed = graph.add(convolve, {mixedAndGate[0]}, mixedWidth);
        const op::DeltaRule rule{.state = graph.addState(heads, keyWidth * valueWidth),
                                 .keyHeads = keyHeads,
                                 .keyWidth = keyWidth,
                                 .rate = model.vector("ssm_a", heads),
                                 .timeBias = model.vector("ssm_dt.bias", heads),
                                 .keysTakeTurns = keysTakeTurns};
        const Value recalled = graph.add(rule, {mixed, betaAndAlpha[0], betaAndAlpha[1]}, resultWidth);
        const Value normalised = model.rmsNorm(recalled, "ssm_norm", heads);
        return model.linear(model.glu(Activation::Silu, mixedAndGate[1], normalised), "ssm_out", x.width);
    }

    int keyHeads;
    int keyWidth;
    int heads;
    int valueWidth;
    int taps;
    bool keysTakeTurns;
};

Value routedAndGatedExperts(Blueprint& model, Value x) {
    const Hyperparameters& keys = model.keys();
    const Value share = model.linear(x, "ffn_gate_inp_shexp", 1);
    const Value routed = RoutedExperts(keys, {.renormalise = true}, Activation::Silu)(model, x);
    const Value shared =
        gatedFeedForward(model, x, keys.count("expert_shared_feed_forward_length"), Activation::Silu, "_shexp");
    return model.add(routed, model.glu(Activation::Sigmoid, share, shared));
}

bool isRecurrent(const Hyperparameters& keys, int layer) {
    if (keys.has("attention.recurrent_layers")) return keys.count("attention.recurrent_layers", 0) != 0;
    return (layer + 1) % keys.count("full_attention_interval", 4) != 0;
}

Value describeQwen35(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    requireSilu(keys);
    const Rotation rotate(model, Heads::keyWidthOf(keys), Pairing::Half, Rotation::Kind::OnGrid);
    const DeltaNet recall(keys);
    const auto attend = [&](Value u) {
        const Heads heads(keys);
        return GroupedAttention{
            .heads = heads, .rotate = rotate, .scoring = {heads.usualScale()}, .normalises = true, .gated = true}(model,
                                                                                                                  u);
    };
    const int layers = model.countLayers();

    Value x = model.embed("token_embd", keys.count("embedding_length"));
    for (int layer = 0; layer < layers; ++layer) {
        model.beginLayer(layer);
        Value u = model.rmsNorm(x, "attn_norm");
        x = model.add(x, isRecurrent(keys, layer) ? recall(model, u) : attend(u));
        u = model.rmsNorm(x, "post_attention_norm");
        x = model.add(
            x, hasExperts(model) ? routedAndGatedExperts(model, u) : denseFeedForward(model, u, Activation::Silu));
    }
    return model.logits(model.rmsNorm(model.beginHead(x), "output_norm"));
}

}  // namespace

Import qwen35Import(std::vector<std::string_view> modelTypes);

Architecture qwen35() { return {"qwen35", describeQwen35, nullptr, qwen35Import({"qwen3_5", "qwen3_5_text"})}; }

Architecture qwen35Moe() {
    return {"qwen35moe", describeQwen35, nullptr, qwen35Import({"qwen3_5_moe", "qwen3_5_moe_text"})};
}

}  // namespace dray
