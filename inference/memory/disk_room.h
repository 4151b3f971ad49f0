#pragma once

#include "inference/memory/sizes.h"

namespace dray {

// Leaves on disk all of the host's weights that can stay there.
void leaveMostOnDisk(Placement& placement, const Sizes& sizes);
// Then spends RAM on what every token reads, and what is left on caching experts.
void bringIntoRam(Placement& placement, const Sizes& sizes, uint64_t spare);

}  // namespace dray
