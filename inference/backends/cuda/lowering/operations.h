#pragma once

#include "inference/backends/cuda/lowering/context.h"

// The operations that take several launches.
namespace dray::cuda {

void lowerNode(Context& context, const Node& node, const op::Matmul& matmul);
void lowerNode(Context& context, const Node& node, const op::Experts& experts);
void lowerNode(Context& context, const Node& node, const op::Attention& attention);
void lowerNode(Context& context, const Node& node, const op::LatentAttention& attention);

}  // namespace dray::cuda
