#pragma once

#include "inference/backends/vulkan/counters.h"
#include "inference/backends/vulkan/device.h"
#include "inference/backends/vulkan/vulkan_backend.h"
#include "tests/inference/backends/rig.h"
#include "tests/support/software_gpu.h"

Q_DECLARE_METATYPE(dray::test::Device)

namespace dray::test {

// Lavapipe under validation and these switches, with each wave reversed to bring out a missing barrier. The device
// stays open, so that its pipelines are built once.
inline Device softwareDevice(const QByteArray& switches) {
    const vulkan::DeviceInfo info = softwareGpu("validate,reverse," + switches).value();
    auto held = std::make_shared<std::shared_ptr<vulkan::Device>>();
    return {.name = std::string(vulkan::kVariantNames[static_cast<int>(info.features.variant())]),
            .make = [info, held] {
                if (!*held) *held = vulkan::Device::open(info);
                return vulkan::makeVulkanBackend(info, 2);
            }};
}

// A row of data for each variant of the kernels that this build and lavapipe have.
inline void addSoftwareDevices(const QByteArray& switches) {
    for (const std::string_view variant : vulkan::kVariantNames) {
        const Device device = softwareDevice(switches + ",kernels=" + QByteArray(variant.data()));
        if (device.name == variant) QTest::newRow(variant.data()) << device;
    }
}

}  // namespace dray::test
