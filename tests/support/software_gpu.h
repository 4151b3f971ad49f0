#pragma once

#include <QTest>
#include <optional>

#include "inference/backends/vulkan/device_info.h"

namespace dray::test {

// Sets DRAY_VULKAN, and finds Mesa's lavapipe under it.
inline std::optional<vulkan::DeviceInfo> softwareGpu(const QByteArray& switches = "validate") {
    qputenv("DRAY_VULKAN", switches);
    for (const vulkan::DeviceInfo& info : vulkan::listDevices()) {
        if (info.gpu.name.starts_with("llvmpipe") && info.gpu.problem.empty()) return info;
    }
    return std::nullopt;
}

}  // namespace dray::test

#define DRAY_REQUIRE_SOFTWARE_GPU() \
    if (!dray::test::softwareGpu("")) QSKIP("Mesa's lavapipe is not installed.")
