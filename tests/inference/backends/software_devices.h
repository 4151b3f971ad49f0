#pragma once

#include "inference/backends/vulkan/counters.h"
#include "inference/backends/vulkan/device.h"
#include "inference/backends/vulkan/vulkan_backend.h"
#include "tests/inference/backends/rig.h"
#include "tests/support/software_gpu.h"

namespace dray::test {

// Lavapipe under validation and these switches, with each wave reversed to bring out a missing barrier. The device
// stays open, so that its pipelines are built once.
inline Device softwareDevice(const QByteArray& switches) {
    const vulkan::DeviceInfo info = softwareGpu("validate,reverse," + switches).value();
    auto held = std::make_shared<std::shared_ptr<vulkan::Device>>();
    const int mostRows = qEnvironmentVariableIntValue("DRAY_TEST_MOST_ROWS");
    return {.name = std::string(vulkan::kVariantNames[static_cast<int>(info.features.variant())]),
            .make =
                [info, held] {
                    if (!*held) *held = vulkan::Device::open(info);
                    return vulkan::makeVulkanBackend(info, 2);
                },
            .mostRows = mostRows > 0 ? mostRows : Device{}.mostRows};
}

}  // namespace dray::test
