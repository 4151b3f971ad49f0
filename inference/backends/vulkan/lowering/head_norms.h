#pragma once

#include "inference/backends/vulkan/lowering/context.h"

// Norms of several heads to a row, but for those that HeadJobs does on the way to a rotation or a cache.
namespace dray::vulkan::lowering {

// As shaders/include/head_sums.glsl has them.
constexpr int kHeadThreads = 128;
int lanesToSum(int headWidth);

// Whether this is such a norm, and is left undone until the gate that reads it.
bool waitsForGate(const Context& context, const Node& node);

// `gate` is the one that it waited for, if any.
void normaliseHeads(Context& context, const Node& node, const Node* gate = nullptr);

}  // namespace dray::vulkan::lowering
