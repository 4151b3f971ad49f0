#include "inference/backends/vulkan/device_info.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "inference/backends/vulkan/driver/quirks.h"

namespace dray::vulkan {
namespace {

void apply(const Switches& switches, DeviceInfo& info) {
    info.switches = switches;
    info.features = Features::of(std::min(info.features.variant(), switches.kernels));
    if (switches.largestBuffer > 0) info.largestBuffer = std::min(info.largestBuffer, switches.largestBuffer);
    if (switches.mostGroups > 0) info.mostGroups = std::min<uint64_t>(info.mostGroups, switches.mostGroups);
    if (switches.macsPerSubmit > 0) info.macsPerSubmit = static_cast<double>(switches.macsPerSubmit);
}

void measureMemory(const Traits& traits, DeviceInfo& info) {
    const Room room = info.switches.memory > 0 ? Room{info.switches.memory} : queryRoom(traits);
    const uint64_t notOurs = room.total - std::min<uint64_t>(bytesHeldOn(info.gpu.uuid), room.total);
    info.gpu.totalBytes = room.total;
    info.gpu.freeBytes = std::min(room.free.value_or(notOurs), notOurs);
}

}  // namespace

std::vector<DeviceInfo> listDevices() {
    const Switches switches = switchesFromEnvironment();
    VkInstance owner = instance(switches.validate);
    if (owner == VK_NULL_HANDLE) return {};
    std::vector<Traits> found;
    for (VkPhysicalDevice physical : listOf(VkPhysicalDevice{}, vkEnumeratePhysicalDevices, owner)) {
        found.push_back(traitsOf(physical));
    }

    std::vector<DeviceInfo> devices;
    std::map<std::string, int> uses;
    for (const Traits& traits : distinctDevices(std::move(found))) {
        const bool asks = switches.kernels == Variant::Cooperative && trustsMatrices(traits);
        const DeviceInfo described = describe(traits, asks ? queryMatrixSize(owner, traits) : 0);
        for (uint64_t copy = 0; copy < switches.copies; ++copy) {
            DeviceInfo info = described;
            info.gpu.id = fmt::format("vulkan:{}", devices.size());
            if (const int use = ++uses[info.gpu.uuid]; use > 1) info.gpu.uuid += fmt::format("-{}", use);
            apply(switches, info);
            measureMemory(traits, info);
            devices.push_back(std::move(info));
        }
    }
    return devices;
}

}  // namespace dray::vulkan
