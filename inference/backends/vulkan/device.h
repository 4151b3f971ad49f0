#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "inference/backends/vulkan/device_buffer.h"
#include "inference/backends/vulkan/device_info.h"
#include "inference/backends/vulkan/dispatch.h"
#include "inference/core/units.h"

namespace dray::vulkan {

class Allocator;
class Context;
class Pipelines;
class Transfers;

// An open GPU, for any thread. It throws Fault::OutOfMemory and Fault::DeviceLost.
class Device : public std::enable_shared_from_this<Device> {
public:
    static constexpr uint64_t kTransferBytes = 8 * kMiB;
    static constexpr uint64_t kStreamBytes = 8 * kMiB;
    // All the host memory that a Device and one Stream pin.
    static constexpr uint64_t kStagingBytes = kTransferBytes + kStreamBytes;

    // Backends of one physical device share it, and so its pipelines, for as long as any of them lives.
    static std::shared_ptr<Device> open(const DeviceInfo& info);
    explicit Device(const DeviceInfo& info);
    ~Device();

    // Small ones share blocks. Zero bytes are allowed. Its contents are undefined.
    std::unique_ptr<DeviceBuffer> allocate(uint64_t bytes);
    // Builds the pipelines that are missing, on several threads. Others are built when first recorded.
    void prepare(std::span<const Kernel> kernels);

private:
    friend class DeviceBuffer;
    friend class Recording;
    friend class Stream;

    Transfers& transfers();

    std::unique_ptr<Context> context_;
    std::unique_ptr<Allocator> allocator_;
    std::unique_ptr<Pipelines> pipelines_;
    std::mutex transfersMutex_;
    std::unique_ptr<Transfers> transfers_;  // made at first use, so that a device that only compiles needs no memory
};

}  // namespace dray::vulkan
