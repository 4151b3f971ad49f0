#include "inference/backends/vulkan/driver/quirks.h"

#include <fmt/core.h>

#include <algorithm>

namespace dray::vulkan {
namespace {

constexpr uint32_t kThreads = 256;
constexpr uint32_t kSharedBytes = 32 * 1024;
constexpr uint32_t kIntel = 0x8086;
constexpr double kIntegratedMacsPerSubmit = 2e10;

VkDriverId driverOf(const Traits& traits) { return traits.properties12.driverID; }

std::string problemOf(const Traits& traits) {
    const VkPhysicalDeviceLimits& limits = traits.properties.limits;
    const auto computes = [](const auto& family) { return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; };
    const std::pair<bool, const char*> needs[] = {
        {traits.properties.apiVersion >= VK_API_VERSION_1_2, "Vulkan 1.2"},
        {traits.features12.bufferDeviceAddress, "buffer addresses"},
        {traits.features12.timelineSemaphore, "timeline semaphores"},
        {traits.features11.storageBuffer16BitAccess, "16-bit storage"},
        {std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]) >= kThreads,
         "workgroups of 256 threads"},
        {limits.maxComputeSharedMemorySize >= kSharedBytes, "32 KiB of shared memory"},
        {std::ranges::any_of(traits.queueFamilies, computes), "a compute queue"}};
    for (const auto& [met, what] : needs) {
        if (!met) return fmt::format("It lacks {}. A newer driver may help.", what);
    }
    return {};
}

// The size that shaders can be held to, or 0. The size that a driver reports is not always the one that it runs.
int subgroupSizeOf(const Traits& traits) {
    constexpr VkSubgroupFeatureFlags kNeeded = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    const auto& sizes = traits.sizes;
    if (driverOf(traits) == VK_DRIVER_ID_MOLTENVK || !traits.sizeControl.computeFullSubgroups ||
        (traits.properties11.subgroupSupportedOperations & kNeeded) != kNeeded ||
        (traits.properties11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) {
        return 0;
    }
    // Intel's threads have half as many registers at 32 as at 16.
    const uint32_t wanted = traits.properties.vendorID == kIntel ? 16 : 32;
    const uint32_t size = std::min(std::max(wanted, sizes.minSubgroupSize), sizes.maxSubgroupSize);
    const bool canRequire = traits.sizeControl.subgroupSizeControl &&
                            (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
                            uint64_t{sizes.maxComputeWorkgroupSubgroups} * size >= kThreads;
    const bool sure = sizes.minSubgroupSize == sizes.maxSubgroupSize || canRequire;
    return sure && size >= 4 && size <= 64 ? static_cast<int>(size) : 0;
}

bool sameGpu(const Traits& one, const Traits& other) {
    if (driverOf(one) == VK_DRIVER_ID_MOLTENVK) return false;  // it gives equal cards one UUID
    const auto& first = one.properties11;
    const auto& second = other.properties11;
    const bool hasUuid = std::ranges::any_of(first.deviceUUID, std::identity());
    return (hasUuid && std::ranges::equal(first.deviceUUID, second.deviceUUID)) ||
           (first.deviceLUIDValid && second.deviceLUIDValid && std::ranges::equal(first.deviceLUID, second.deviceLUID));
}

int driverRank(const Traits& traits) {
    if (!problemOf(traits).empty()) return 3;
    switch (driverOf(traits)) {
        case VK_DRIVER_ID_MESA_RADV:
        case VK_DRIVER_ID_NVIDIA_PROPRIETARY:
        case VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA: return 0;
        case VK_DRIVER_ID_MESA_DOZEN: return 2;  // on top of Direct3D 12
        default: return 1;
    }
}

std::string driverNameOf(const Traits& traits) {
    const auto& driver = traits.properties12;
    const std::string_view name = driver.driverName[0] != '\0' ? driver.driverName : "driver";
    const std::string_view info = driver.driverInfo;
    // Some put no version in their text.
    if (info.find_first_of("0123456789") != std::string_view::npos) return fmt::format("{} {}", name, info);
    return fmt::format("{} {:#x}", name, traits.properties.driverVersion);
}

}  // namespace

std::vector<Traits> distinctDevices(std::vector<Traits> devices) {
    std::vector<Traits> distinct;
    for (Traits& device : devices) {
        const auto twin = std::ranges::find_if(distinct, [&](const Traits& known) { return sameGpu(known, device); });
        if (twin == distinct.end()) {
            distinct.push_back(std::move(device));
        } else if (driverRank(device) < driverRank(*twin)) {
            *twin = std::move(device);
        }
    }
    std::vector<Traits> ordered;
    for (const Gpu::Kind kind : {Gpu::Kind::Discrete, Gpu::Kind::Integrated, Gpu::Kind::Software}) {
        std::ranges::copy_if(distinct, std::back_inserter(ordered),
                             [&](const Traits& one) { return one.kind() == kind; });
    }
    return ordered;
}

bool trustsMatrices(const Traits& traits) {
    if (!traits.features12.shaderFloat16 || !traits.features12.vulkanMemoryModel) return false;
    switch (driverOf(traits)) {
        case VK_DRIVER_ID_NVIDIA_PROPRIETARY:
        case VK_DRIVER_ID_MESA_RADV: return true;
        // These claim them on chips that have none. The chips that do are those with fast mixed-sign dot products.
        case VK_DRIVER_ID_AMD_PROPRIETARY:
        case VK_DRIVER_ID_AMD_OPEN_SOURCE:
            return traits.dotSpeeds.integerDotProduct4x8BitPackedMixedSignednessAccelerated;
        case VK_DRIVER_ID_MESA_LLVMPIPE: return subgroupSizeOf(traits) == 8;  // at other sizes it crashes
        default: return false;
    }
}

DeviceInfo describe(const Traits& traits, int matrixSize) {
    DeviceInfo info{.gpu = {.uuid = uuidText(std::as_bytes(std::span(traits.properties11.deviceUUID))),
                            .name = traits.properties.deviceName,
                            .driver = driverNameOf(traits),
                            .kind = traits.kind(),
                            .problem = problemOf(traits)},
                    .physical = traits.physical};
    const int subgroupSize = subgroupSizeOf(traits);
    info.features.subgroups = subgroupSize > 0;
    info.features.integerDot = info.features.subgroups && traits.dot.shaderIntegerDotProduct;
    info.features.cooperative = info.features.integerDot && matrixSize > 0;
    if (info.features.subgroups) info.subgroupSize = subgroupSize;
    if (info.features.cooperative) info.matrixSize = matrixSize;
    if (!info.gpu.problem.empty()) return info;

    info.largestBuffer = std::min<uint64_t>(info.largestBuffer, traits.properties11.maxMemoryAllocationSize);
    // More would do on some, but only while the count of threads fits 32 bits.
    info.mostGroups = std::min(traits.properties.limits.maxComputeWorkGroupCount[0], uint32_t{1} << 22);
    if (traits.kind() == Gpu::Kind::Integrated) info.macsPerSubmit = kIntegratedMacsPerSubmit;
    return info;
}

}  // namespace dray::vulkan
