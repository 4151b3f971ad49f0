#define VOLK_IMPLEMENTATION
#include "inference/backends/vulkan/driver/api.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <string_view>

#include "inference/backends/vulkan/counters.h"
#include "inference/core/error.h"

namespace dray::vulkan {
namespace {

constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";

VKAPI_ATTR VkBool32 VKAPI_CALL onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                         VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                         const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*user*/) {
    ++counters().validationMessages;
    std::fprintf(stderr, "Vulkan validation: %s\n", data->pMessage);
    return VK_FALSE;
}

void listenToValidation(VkInstance made) {
    const VkDebugUtilsMessengerCreateInfoEXT request{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = onMessage};
    const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(made, "vkCreateDebugUtilsMessengerEXT"));
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    create(made, &request, nullptr, &messenger);
}

bool offersPortability() {
    return std::ranges::any_of(listOf(VkExtensionProperties{}, vkEnumerateInstanceExtensionProperties, nullptr),
                               [](const VkExtensionProperties& extension) {
                                   return std::string_view(extension.extensionName) ==
                                          VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
                               });
}

VkInstance createInstance(bool validated) {
    const VkApplicationInfo application{
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "Dray", .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo request{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    std::vector<const char*> extensions;
    if (offersPortability()) {
        extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
        request.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    }
    const auto synchronisation = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    VkValidationFeaturesEXT checks{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                   .enabledValidationFeatureCount = 1,
                                   .pEnabledValidationFeatures = &synchronisation};
    if (validated) {
        extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
        extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
        request.enabledLayerCount = 1;
        request.ppEnabledLayerNames = &kValidationLayer;
        chain(request, checks);
    }
    request.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    request.ppEnabledExtensionNames = extensions.data();

    VkInstance made = VK_NULL_HANDLE;
    const VkResult result = vkCreateInstance(&request, nullptr, &made);
    if (validated && result == VK_ERROR_LAYER_NOT_PRESENT) {
        fail(Fault::BadRequest, "DRAY_VULKAN has \"validate\", but Vulkan's validation layer is not installed.");
    }
    if (result != VK_SUCCESS) return VK_NULL_HANDLE;
    if (validated) listenToValidation(made);
    return made;
}

}  // namespace

VkInstance instance(bool validated) {
    static const bool hasLoader = volkInitialize() == VK_SUCCESS;
    static std::mutex mutex;
    static std::array<VkInstance, 2> instances{};
    const std::scoped_lock lock(mutex);
    VkInstance& wanted = instances[validated ? 1 : 0];
    if (hasLoader && wanted == VK_NULL_HANDLE) {
        wanted = createInstance(validated);
        // The loader's functions for one instance serve the other too.
        if (wanted != VK_NULL_HANDLE && volkGetLoadedInstance() == VK_NULL_HANDLE) volkLoadInstanceOnly(wanted);
    }
    return wanted;
}

}  // namespace dray::vulkan
