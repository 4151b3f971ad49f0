#pragma once

#include "inference/models/blueprint.h"

namespace dray {

// For the architectures that differ from it only in their keys.
Value describeLlama(Blueprint& model);

}  // namespace dray
