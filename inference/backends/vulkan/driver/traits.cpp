#include "inference/backends/vulkan/driver/traits.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

namespace dray::vulkan {
namespace {

// A card's weights go only in its own memory, and not in the small window that the host can see: anywhere else they
// would be slow without a word. Other devices have nothing but RAM, under any name.
bool holdsWeights(const Traits& traits, uint32_t heap) {
    if (traits.kind() != Gpu::Kind::Discrete) return true;
    const VkMemoryHeap* heaps = traits.memory.memoryHeaps;
    const auto rank = [](const VkMemoryHeap& one) {
        return std::pair(one.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT, one.size);
    };
    return std::ranges::max_element(heaps, heaps + traits.memory.memoryHeapCount, {}, rank) == heaps + heap;
}

}  // namespace

Gpu::Kind Traits::kind() const {
    switch (properties.deviceType) {
        case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return Gpu::Kind::Discrete;
        case VK_PHYSICAL_DEVICE_TYPE_CPU: return Gpu::Kind::Software;
        default: return Gpu::Kind::Integrated;
    }
}

Traits traitsOf(VkPhysicalDevice physical) {
    Traits traits{physical};
    vkGetPhysicalDeviceProperties(physical, &traits.properties);
    vkGetPhysicalDeviceMemoryProperties(physical, &traits.memory);
    if (traits.properties.apiVersion < VK_API_VERSION_1_2) return traits;

    traits.queueFamilies = listOf(VkQueueFamilyProperties{}, vkGetPhysicalDeviceQueueFamilyProperties, physical);
    for (const auto& one : listOf(VkExtensionProperties{}, vkEnumerateDeviceExtensionProperties, physical, nullptr)) {
        traits.extensions.emplace(one.extensionName);
    }
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    chain(properties, traits.properties11);
    chain(properties, traits.properties12);
    chain(features, traits.features11);
    chain(features, traits.features12);
    if (traits.has(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) {
        chain(properties, traits.sizes);
        chain(features, traits.sizeControl);
    }
    if (traits.has(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME)) {
        chain(properties, traits.dotSpeeds);
        chain(features, traits.dot);
    }
    vkGetPhysicalDeviceProperties2(physical, &properties);
    vkGetPhysicalDeviceFeatures2(physical, &features);
    return traits;
}

int queryMatrixSize([[maybe_unused]] VkInstance owner, [[maybe_unused]] const Traits& traits) {
    uint32_t best = 0;
#ifdef DRAY_COOPERATIVE
    const auto query = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
        vkGetInstanceProcAddr(owner, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
    if (query == nullptr || !traits.has(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME)) return 0;
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
    chain(features, matrices);
    vkGetPhysicalDeviceFeatures2(traits.physical, &features);
    if (!matrices.cooperativeMatrix) return 0;
    const VkCooperativeMatrixPropertiesKHR blank{.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR,
                                                 .scope = VK_SCOPE_SUBGROUP_KHR};
    for (const auto& shape : listOf(blank, query, traits.physical)) {
        const bool square = shape.MSize == shape.NSize && shape.MSize == shape.KSize;
        const bool halves = shape.AType == VK_COMPONENT_TYPE_FLOAT16_KHR && shape.BType == shape.AType;
        const bool wideSums = shape.CType == VK_COMPONENT_TYPE_FLOAT32_KHR && shape.ResultType == shape.CType;
        if (square && halves && wideSums && shape.scope == VK_SCOPE_SUBGROUP_KHR &&
            (shape.MSize == 8 || shape.MSize == 16)) {
            best = std::max(best, shape.MSize);
        }
    }
#endif
    return static_cast<int>(best);
}

Room roomOf(const Traits& traits, const std::optional<VkPhysicalDeviceMemoryBudgetPropertiesEXT>& budget) {
    Room room;
    for (uint32_t heap = 0; heap < traits.memory.memoryHeapCount; ++heap) {
        if (!holdsWeights(traits, heap)) continue;
        const uint64_t size = traits.memory.memoryHeaps[heap].size;
        room.total += size;
        if (!budget) continue;
        const uint64_t allowed = std::min<uint64_t>(budget->heapBudget[heap], size);  // some claim more than there is
        room.free = room.free.value_or(0) + allowed - std::min<uint64_t>(budget->heapUsage[heap], allowed);
    }
    return room;
}

Room queryRoom(const Traits& traits) {
    if (!traits.has(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) return roomOf(traits, std::nullopt);
    VkPhysicalDeviceMemoryProperties2 memory{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    chain(memory, budget);
    vkGetPhysicalDeviceMemoryProperties2(traits.physical, &memory);
    return roomOf(traits, budget);
}

std::atomic<uint64_t>& bytesHeldOn(const std::string& uuid) {
    static std::mutex mutex;
    static std::map<std::string, std::atomic<uint64_t>> held;
    const std::scoped_lock lock(mutex);
    return held[uuid];
}

std::vector<uint32_t> memoryTypesFor(const Traits& traits, Use use) {
    constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    constexpr VkMemoryPropertyFlags kMappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    std::vector<uint32_t> types;
    for (uint32_t index = 0; index < traits.memory.memoryTypeCount; ++index) {
        const auto [flags, heap] = traits.memory.memoryTypes[index];
        const bool ordinary = (flags & ~(kLocal | kCached | kMappable)) == 0;
        if (ordinary && (use == Use::Staging ? (flags & kMappable) == kMappable : holdsWeights(traits, heap))) {
            types.push_back(index);
        }
    }
    std::ranges::sort(types, std::greater(), [&](uint32_t index) {
        const auto [flags, heap] = traits.memory.memoryTypes[index];
        const bool local = (flags & kLocal) != 0;
        if (use == Use::Staging) return std::tuple(uint64_t{0}, (flags & kCached) != 0, !local, ~index);
        // The largest heap first, since an integrated GPU's carve-out is small, and on some slower than other RAM.
        return std::tuple(uint64_t{traits.memory.memoryHeaps[heap].size}, local, (flags & kMappable) == 0, ~index);
    });
    return types;
}

}  // namespace dray::vulkan
