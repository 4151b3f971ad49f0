#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "inference/backends/vulkan/device_info.h"
#include "inference/backends/vulkan/driver/api.h"

namespace dray::vulkan {

// What a driver claims of a device. The structures' links mean nothing.
struct Traits {
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    std::set<std::string, std::less<>> extensions;
    VkPhysicalDeviceProperties properties{};
    VkPhysicalDeviceVulkan11Properties properties11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver is unknown until it is asked
    VkPhysicalDeviceVulkan12Properties properties12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceVulkan11Features features11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
    VkPhysicalDeviceVulkan12Features features12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceSubgroupSizeControlProperties sizes{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    VkPhysicalDeviceSubgroupSizeControlFeatures sizeControl{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
    VkPhysicalDeviceShaderIntegerDotProductProperties dotSpeeds{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES};
    VkPhysicalDeviceShaderIntegerDotProductFeatures dot{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
    VkPhysicalDeviceMemoryProperties memory{};
    std::vector<VkQueueFamilyProperties> queueFamilies;

    bool has(std::string_view extension) const { return extensions.contains(extension); }
    Gpu::Kind kind() const;
};

Traits traitsOf(VkPhysicalDevice physical);

// The side of the square F16 matrices that it sums in F32, or 0. Some drivers crash when they are asked.
int queryMatrixSize(VkInstance owner, const Traits& traits);

// Of the heaps that weights may lie in.
struct Room {
    uint64_t total = 0;
    std::optional<uint64_t> free;  // if the driver keeps a budget
};
Room roomOf(const Traits& traits, const std::optional<VkPhysicalDeviceMemoryBudgetPropertiesEXT>& budget);
Room queryRoom(const Traits& traits);

// The device memory that this process holds on a GPU.
std::atomic<uint64_t>& bytesHeldOn(const std::string& uuid);

enum class Use { Device, Staging };
// The memory types to try, the best first.
std::vector<uint32_t> memoryTypesFor(const Traits& traits, Use use);

}  // namespace dray::vulkan
