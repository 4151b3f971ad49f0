#pragma once

#include "inference/backends/cpu/workers.h"

// The operations that carry a state from token to token.
namespace dray::cpu {

void runConvolution(const Workers& workers, const op::Convolve& convolve, const Step& step);
void runDeltaRule(const Workers& workers, const op::DeltaRule& rule, const Step& step);

}  // namespace dray::cpu
