#include "inference/backends/vulkan/lowering/head_norms.h"

#include <algorithm>

namespace dray::vulkan::lowering {

int lanesToSum(int headWidth) {
    return std::clamp(static_cast<int>(std::bit_ceil<unsigned>(headWidth)), 8, kHeadThreads);
}

bool waitsForGate(const Context& context, const Node& node) {
    const auto* norm = std::get_if<op::Norm>(&node.operation);
    const Node* reader = norm != nullptr && norm->heads > 1 ? context.soleReaderOf(node) : nullptr;
    return reader != nullptr && std::holds_alternative<op::Glu>(reader->operation) &&
           reader->inputs[1] == node.output && reader->inputs[0].width == node.output.width;
}

void normaliseHeads(Context& context, const Node& node, const Node* gate) {
    const auto& norm = std::get<op::Norm>(node.operation);
    const Rows x = context.inputOf(node, 0);
    const int width = node.output.width / norm.heads;
    const int lanes = lanesToSum(width);
    const Node& last = gate != nullptr ? *gate : node;
    const Forms target = width % 32 == 0 ? context.outputOf(last, {Form::Bytes}) : context.outputOf(last);
    const Activation activation = gate != nullptr ? std::get<op::Glu>(gate->operation).activation : Activation::Silu;
    context.add(Call("norm_heads")
                    .constants(width, lanes, norm.centres)
                    .readsStrided(x)
                    .readsStrided(gate != nullptr ? context.inputOf(*gate, 0) : Rows{})
                    .given(context.vectorOf(norm.weight), context.vectorOf(norm.bias))
                    .writesStrided(target[Form::Floats])
                    .writesStrided(target[Form::Bytes])
                    .numbers(norm.heads, activation, norm.epsilon)
                    .launch(x.count * divideUp(norm.heads * roundUp(width, lanes), kHeadThreads),
                            costOfBytes(3 * x.rowBytes * x.count)));
    context.finish(node);
}

}  // namespace dray::vulkan::lowering
