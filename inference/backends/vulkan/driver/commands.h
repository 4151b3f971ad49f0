#pragma once

#include "inference/backends/vulkan/device_buffer.h"
#include "inference/backends/vulkan/driver/context.h"

namespace dray::vulkan {

// Command buffers for one queue, which one thread at a time may record. They go when it does.
class CommandPool {
public:
    CommandPool(const Context& context, const Queue& queue);
    VkCommandBuffer add();

private:
    const Context& context_;
    Owned<VkCommandPool, &VolkDeviceTable::vkDestroyCommandPool> pool_;
};

void recordCopy(const Context& context, VkCommandBuffer commands, const Slice& source, const Slice& target);

// Numbers what is submitted to a queue through it, from 1. For any thread.
class Timeline {
public:
    Timeline(const Context& context, const Queue& queue);

    uint64_t submit(std::span<const VkCommandBuffer> commands);
    uint64_t submitted() const { return submitted_; }
    uint64_t finished() const;
    void wait(uint64_t number) const;
    // Waits for everything, unless the device is dead.
    void drain() const noexcept { block(submitted_); }

private:
    VkResult block(uint64_t number) const noexcept;

    const Context& context_;
    const Queue& queue_;
    Owned<VkSemaphore, &VolkDeviceTable::vkDestroySemaphore> semaphore_;
    std::atomic<uint64_t> submitted_ = 0;
};

}  // namespace dray::vulkan
