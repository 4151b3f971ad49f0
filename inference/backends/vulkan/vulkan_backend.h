#pragma once

#include <memory>

#include "inference/backends/vulkan/device_info.h"
#include "inference/graph/backend.h"

namespace dray::vulkan {

// It opens the device when it first needs it. The threads read weights.
std::unique_ptr<Backend> makeVulkanBackend(const DeviceInfo& info, int threads);

}  // namespace dray::vulkan
