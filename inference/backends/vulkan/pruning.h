#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace dray::vulkan {

// Dray's own SPIR-V with every other case dropped from its switches, or unchanged if there are none to keep. Drivers
// inline all the formats' functions before they fold a constant, which doubles the time that a pipeline takes.
std::vector<uint32_t> withOnlyCases(std::span<const uint32_t> code, std::span<const uint32_t> cases);

}  // namespace dray::vulkan
