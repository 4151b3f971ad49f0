#pragma once

#include "inference/backends/vulkan/lowering/context.h"

// Each adds a node's dispatches, and finishes the later nodes that it fuses with it. HeadJobs takes the other kinds,
// and a kind that neither has does not compile.
namespace dray::vulkan::lowering {

// row_operations.cpp
void lowerNode(Context& context, const Node& node, const op::GatherRows& gather);
void lowerNode(Context& context, const Node& node, const op::Norm& norm);
void lowerNode(Context& context, const Node& node, const op::Adjust& adjust);
void lowerNode(Context& context, const Node& node, const op::Activate& function);
void lowerNode(Context& context, const Node& node, const op::Glu& glu);
void lowerNode(Context& context, const Node& node, const op::Add& add);
void lowerNode(Context& context, const Node& node, const op::Scale& scale);
void lowerNode(Context& context, const Node& node, const op::Concat& concat);

// matmul.cpp
void lowerNode(Context& context, const Node& node, const op::Matmul& matmul);

// experts.cpp
void lowerNode(Context& context, const Node& node, const op::Route& route);
void lowerNode(Context& context, const Node& node, const op::Experts& experts);

// attention.cpp
void lowerNode(Context& context, const Node& node, const op::Attention& attention);
void lowerNode(Context& context, const Node& node, const op::LatentAttention& attention);

// recurrence.cpp
void lowerNode(Context& context, const Node& node, const op::Convolve& convolve);
void lowerNode(Context& context, const Node& node, const op::DeltaRule& rule);

}  // namespace dray::vulkan::lowering
