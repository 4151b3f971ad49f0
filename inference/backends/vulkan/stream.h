#pragma once

#include <memory>
#include <span>

#include "inference/backends/vulkan/device.h"

namespace dray::vulkan {

// Dispatches in command buffers, to be run any number of times by the Stream that made them.
class Recording;
class Submissions;

// A backend's queue, for one thread. Everything in it sees the results of all that came before it.
class Stream {
public:
    Stream(std::shared_ptr<Device> device, const DeviceInfo& info);
    // Waits for what was submitted. It drops the rest, and reads that nobody waited for.
    ~Stream();

    // Orders them by wavesOf, and splits them by the device's mostGroups and macsPerSubmit.
    std::shared_ptr<const Recording> record(std::span<const Dispatch> dispatches);
    // It is held until it has run. If an earlier run of it has not been waited for, this waits first.
    void run(const std::shared_ptr<const Recording>& recording);
    // As Backend's, of any size. Nothing is submitted before `flush`, unless macsPerSubmit or the staging is used up.
    void write(Place target, std::span<const std::byte> bytes);
    void copy(Place source, Place target, uint64_t bytes);
    void read(Place source, std::span<std::byte> bytes);
    Fence flush();
    void wait(Fence fence);

private:
    std::shared_ptr<Device> device_;
    DeviceInfo info_;
    std::unique_ptr<Submissions> submissions_;
};

}  // namespace dray::vulkan
