#pragma once

#include "inference/memory/sizes.h"

namespace dray {

// The best placement that was found, which may be over its budgets.
struct Fit {
    Placement placement;
    Footprint footprint;
    uint64_t diskBytes = 0;  // of the weights that `footprint` has in RAM, routed experts first
    bool fitsRam = false;    // with those on disk
};

// `budget` says which of the GPUs' budgets to use.
Fit findFit(Sizes& sizes, const PlanSettings& settings, int usualContext, uint64_t Device::* budget);

}  // namespace dray
