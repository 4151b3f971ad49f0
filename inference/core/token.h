#pragma once

#include <cstdint>

namespace dray {

// In a prompt, a negative one stands for a row of a picture.
using Token = int32_t;

}  // namespace dray
