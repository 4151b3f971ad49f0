// The operations that carry a state from token to token.

#include "inference/backends/vulkan/lowering/operations.h"

namespace dray::vulkan::lowering {

void lowerNode(Context& context, const Node& node, const op::Convolve& convolve) {
    constexpr int kChannels = 128;
    constexpr int kRunTokens = op::Convolve::kMostTaps;
    const Rows x = context.inputOf(node, 0);
    const int taps = context.cacheLayoutOf(convolve.history).heads + 1;
    context.add(Call("convolve")
                    .constants(taps, kRunTokens)
                    .readsStrided(x)
                    .given(context.vectorOf(convolve.taps), context.sent(kSlotOffset))
                    .writes(context.cacheOf(convolve.history))
                    .writesStrided(context.outputOf(node)[Form::Floats])
                    .numbers(node.output.width, x.count)
                    .launch(divideUp(x.count, kRunTokens) * divideUp(node.output.width, kChannels),
                            costOfBytes(x.rowBytes * 3 * (x.count + taps))));
}

void lowerNode(Context& context, const Node& node, const op::DeltaRule& rule) {
    constexpr int kColumns = 32;
    constexpr double kCostPerCell = 32;  // four multiplications, by too few threads to fill a device
    const Rows x = context.inputOf(node, 0);
    const int heads = node.inputs[1].width;
    const int valueWidth = node.output.width / heads;
    const int64_t cells = int64_t{rule.keyWidth} * node.output.width;
    const bool shuffles = context.device.features.subgroups;
    context.add(Call(shuffles ? "delta_rule_subgroups" : "delta_rule", shuffles)
                    .constants(rule.keyWidth)
                    .readsStrided(x)
                    .readsStrided(context.inputOf(node, 1))
                    .readsStrided(context.inputOf(node, 2))
                    .given(context.vectorOf(rule.rate), context.vectorOf(rule.timeBias), context.sent(kSlotOffset))
                    .writes(context.cacheOf(rule.state))
                    .writesStrided(context.outputOf(node)[Form::Floats])
                    .numbers(x.count, heads, rule.keyHeads, rule.keysTakeTurns, valueWidth, op::DeltaRule::kEpsilon)
                    .launch(heads * divideUp(valueWidth, kColumns),
                            costOfBytes(8 * cells) + kCostPerCell * static_cast<double>(cells * x.count)));
}

}  // namespace dray::vulkan::lowering
