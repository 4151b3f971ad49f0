#include "inference/backends/vulkan/driver/context.h"

#include <array>
#include <utility>

namespace dray::vulkan {
namespace {

constexpr const char* kPortabilitySubset = "VK_KHR_portability_subset";

// The first family that has one of `wanted` and none of `unwanted`.
std::optional<uint32_t> familyWith(std::span<const VkQueueFamilyProperties> families, VkQueueFlags wanted,
                                   VkQueueFlags unwanted) {
    for (uint32_t family = 0; family < families.size(); ++family) {
        const VkQueueFlags flags = families[family].queueFlags;
        if ((flags & wanted) != 0 && (flags & unwanted) == 0) return family;
    }
    return std::nullopt;
}

Traits usableTraits(const DeviceInfo& info) {
    if (info.physical == nullptr)
        fail(Fault::BadRequest, "{} is imagined or gone. `dray devices` lists the GPUs.", info.gpu.id);
    if (!info.gpu.problem.empty()) fail(Fault::Unsupported, "{} cannot be used. {}", info.gpu.name, info.gpu.problem);
    return traitsOf(info.physical);
}

}  // namespace

std::pair<QueuePlace, QueuePlace> chooseQueues(std::span<const VkQueueFamilyProperties> families) {
    const uint32_t compute = familyWith(families, VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT)
                                 .value_or(familyWith(families, VK_QUEUE_COMPUTE_BIT, 0).value_or(0));
    // Video engines can copy too, but slowly.
    const VkQueueFlags others =
        ~VkQueueFlags{VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT};
    if (const auto copier = familyWith(families, VK_QUEUE_TRANSFER_BIT, others)) return {{compute}, {*copier}};
    if (families[compute].queueCount > 1) return {{compute}, {compute, 1}};
    return {{compute}, {familyWith(families, VK_QUEUE_GRAPHICS_BIT, 0).value_or(compute)}};
}

Context::Context(const DeviceInfo& info) : info_(info), traits_(usableTraits(info)) {
    std::tie(compute_.place, copy_.place) = chooseQueues(traits_.queueFamilies);
    const std::array priorities = {0.5F, 0.5F};
    const auto request = [&](const QueuePlace& place) {
        return VkDeviceQueueCreateInfo{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = place.family,
                                       .queueCount = place.index + 1,
                                       .pQueuePriorities = priorities.data()};
    };
    std::vector queues = {request(copy_.place)};
    if (compute_.place.family != copy_.place.family) queues.push_back(request(compute_.place));
    create(queues);
    volkLoadDeviceTable(&table_, handle_);
    for (Queue* queue : {&compute_, &copy_}) {
        table_.vkGetDeviceQueue(handle_, queue->place.family, queue->place.index, &queue->handle);
    }
}

Context::~Context() { table_.vkDestroyDevice(handle_, nullptr); }

// It enables no more than the variant may use, so that validation finds a shader that oversteps.
void Context::create(std::span<const VkDeviceQueueCreateInfo> queues) {
    VkDeviceCreateInfo request{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = static_cast<uint32_t>(queues.size()),
                               .pQueueCreateInfos = queues.data()};
    VkPhysicalDeviceVulkan11Features features11{.sType = traits_.features11.sType, .storageBuffer16BitAccess = VK_TRUE};
    VkPhysicalDeviceVulkan12Features features12{
        .sType = traits_.features12.sType, .timelineSemaphore = VK_TRUE, .bufferDeviceAddress = VK_TRUE};
    chain(request, features11);
    chain(request, features12);

    std::vector<const char*> extensions;
    const auto enable = [&](bool wanted, const char* extension, auto& features) {
        if (!wanted) return;
        extensions.push_back(extension);
        chain(request, features);
    };
    auto sizeControl = traits_.sizeControl;
    auto dot = traits_.dot;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, nullptr, VK_TRUE};
    enable(info_.features.subgroups, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, sizeControl);
    enable(info_.features.integerDot, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME, dot);
    enable(keepsStatistics(), VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, statistics);
#ifdef DRAY_COOPERATIVE
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, nullptr, VK_TRUE};
    enable(info_.features.cooperative, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrices);
#endif
    if (info_.features.cooperative) {
        features12.shaderFloat16 = VK_TRUE;
        features12.vulkanMemoryModel = VK_TRUE;
        features12.vulkanMemoryModelDeviceScope = traits_.features12.vulkanMemoryModelDeviceScope;
    }
    if (traits_.has(kPortabilitySubset)) extensions.push_back(kPortabilitySubset);
    request.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    request.ppEnabledExtensionNames = extensions.data();
    check(vkCreateDevice(traits_.physical, &request, nullptr, &handle_), "starting");
}

bool Context::keepsStatistics() const {
    return info_.switches.statistics && traits_.has(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
}

void Context::check(VkResult result, std::string_view doing) const {
    if (result >= VK_SUCCESS) return;
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
        result == VK_ERROR_TOO_MANY_OBJECTS || result == VK_ERROR_MEMORY_MAP_FAILED) {
        fail(Fault::OutOfMemory, "{} ran out of memory while {}. Close other programs, or put less on this GPU.",
             info_.gpu.name, doing);
    }
    lost_ = true;
    if (result == VK_ERROR_DEVICE_LOST) throwIfLost();
    fail(Fault::DeviceLost, "The driver of {} failed while {} (Vulkan error {}). Update it, or use the CPU.",
         info_.gpu.name, doing, static_cast<int>(result));
}

void Context::throwIfLost() const {
    if (lost_) {
        fail(Fault::DeviceLost, "{} stopped working: its driver reset it. Load the model again, or use the CPU.",
             info_.gpu.name);
    }
}

void Context::drain() const noexcept {
    for (const Queue* queue : {&computeQueue(), &copyQueue()}) {
        const std::scoped_lock lock(queue->mutex);
        if (std::exchange(queue->busy, false)) table_.vkQueueWaitIdle(queue->handle);
    }
}

void Context::begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) const {
    const VkCommandBufferBeginInfo request{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage};
    check(table_.vkBeginCommandBuffer(commands, &request), "recording commands");
}

void Context::barrier(VkCommandBuffer commands, const Scope& before, const Scope& after) const {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, before.writes, after.reads | after.writes};
    table_.vkCmdPipelineBarrier(commands, before.stages, after.stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Context::end(VkCommandBuffer commands) const { check(table_.vkEndCommandBuffer(commands), "recording commands"); }

}  // namespace dray::vulkan
