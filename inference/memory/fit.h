#pragma once

#include "inference/memory/sizes.h"

namespace dray {

// The best placement that was found, which may be over its budgets.
struct Fit {
    Placement placement;
    Footprint footprint;
};

// `budget` says which of the GPUs' budgets to use.
Fit findFit(Sizes& sizes, const PlanSettings& settings, int usualContext, uint64_t Device::* budget);

}  // namespace dray
