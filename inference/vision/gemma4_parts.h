#pragma once

#include "inference/vision/tower.h"

// What Gemma 4's two encoders share.
namespace dray {

// Sets the rule for sizes and the markers. Gives v.position_embd's entry for a patch's column plus that for its row.
Value seeAsGemma4(Tower& tower);

// The norm without a weight, and then mm.input_projection.
Value projectAsGemma4(Tower& tower, Value x);

void completeGemma4Vision(ModelSource& projector);
void adjustGemma4Vision(ModelSource& projector);

}  // namespace dray
