#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "inference/backends/vulkan/switches.h"
#include "inference/platform/machine.h"

struct VkPhysicalDevice_T;

namespace dray::vulkan {

// What the kernels may use. With none of it, they are the plain ones.
struct Features {
    bool subgroups = false;    // shuffles, in full subgroups of `subgroupSize`
    bool integerDot = false;   // packed dot products; needs `subgroups`
    bool cooperative = false;  // square F16 matrices of `matrixSize`, summed in F32; needs both of those

    static Features of(Variant variant) {
        return {variant >= Variant::Subgroups, variant >= Variant::Dot, variant >= Variant::Cooperative};
    }
    Variant variant() const { return static_cast<Variant>(int{subgroups} + int{integerDot} + int{cooperative}); }
    bool operator==(const Features&) const = default;
};

// All that shapes a device's work. The defaults are those of a usual card, for planning.
struct DeviceInfo {
    Gpu gpu;
    Features features{true, true, false};
    int subgroupSize = 32;  // from 4 to 64
    int matrixSize = 16;    // 8 or 16
    uint64_t largestBuffer = uint64_t{1} << 30;
    uint32_t mostGroups = 65535;  // in one dispatch
    double macsPerSubmit = 1e11;  // about a tenth of a second's
    Switches switches;
    VkPhysicalDevice_T* physical = nullptr;  // an imagined device has none, and cannot be opened
};

// Every device, once, with its free memory as of now. None if there is no loader or driver. A device is usable if it
// has Vulkan 1.2, buffer addresses, timeline semaphores, 16-bit storage, 256 threads to a workgroup and 32 KiB of
// shared memory; the others have a `problem`.
std::vector<DeviceInfo> listDevices();

}  // namespace dray::vulkan
