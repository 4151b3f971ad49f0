#pragma once

#include "inference/memory/sizes.h"

namespace dray {

// Whether experts that are in RAM can go to this GPU, and whether prompts gain by it.
bool canBorrowExperts(const Sizes& sizes, int gpu);
bool shouldStreamExperts(const Sizes& sizes, int gpu);

// Spends a GPU's spare bytes on the routed experts of its layers from `firstStage` on: groups for streaming, whole
// layers, and slots. Whole layers need no copy in RAM, so it takes more of them while `ramShortfall` is above zero,
// and lowers that.
void placeExperts(Placement& placement, const Sizes& sizes, int gpu, int firstStage, int64_t spare,
                  int64_t& ramShortfall);

}  // namespace dray
