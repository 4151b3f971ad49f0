#pragma once

#include <vector>

#include "inference/backends/vulkan/driver/traits.h"

// Which of the drivers' claims Dray believes. These ask no driver anything.
namespace dray::vulkan {

// Each GPU once, with its best driver: cards first, software last, and otherwise in the order given.
std::vector<Traits> distinctDevices(std::vector<Traits> devices);

// Whether its cooperative matrices are known to be real, fast, and safe to ask about.
bool trustsMatrices(const Traits& traits);

// All but its id and its memory. `matrixSize` is 0 if it has no cooperative matrices.
DeviceInfo describe(const Traits& traits, int matrixSize);

}  // namespace dray::vulkan
