#pragma once

#include "inference/models/architecture.h"

// What the checkpoints of Gemma 3 and 4 have in common.
namespace dray {

// The names that both have, added to `own`.
std::vector<Rename> gemmaWeights(std::vector<Rename> own = {});
void setGemmaKeys(ModelSource& source);

}  // namespace dray
