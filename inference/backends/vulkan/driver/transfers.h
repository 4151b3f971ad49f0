#pragma once

#include <deque>
#include <mutex>

#include "inference/backends/vulkan/driver/block.h"
#include "inference/backends/vulkan/driver/commands.h"

namespace dray::vulkan {

// Blocking copies between RAM and a device, beside its shaders. One slot of the staging is filled while others cross.
class Transfers {
public:
    Transfers(const Context& context, uint64_t stagingBytes);

    void write(const Slice& target, std::span<const std::byte> bytes);
    void read(const Slice& source, std::span<std::byte> bytes);

private:
    struct Slot {
        Slot(const Context& context, uint64_t start)
            : pool(context, context.copyQueue()), commands(pool.add()), offset(start) {}

        CommandPool pool;
        VkCommandBuffer commands;
        uint64_t offset;
        uint64_t lastUse = 0;
        std::mutex mutex;
    };

    // The next in turn, locked, once the device has done with it.
    std::pair<Slot&, std::unique_lock<std::mutex>> takeSlot();
    void send(Slot& slot, const Slice& source, const Slice& target);

    const Context& context_;
    Block staging_;
    uint64_t slotBytes_;
    Timeline timeline_;
    std::deque<Slot> slots_;
    std::atomic<size_t> turn_ = 0;
};

// For DRAY_VULKAN's `wrong`: changes numbers that were read from a device with such kernels.
void spoilIfAsked(const DeviceInfo& info, std::span<std::byte> bytes);

}  // namespace dray::vulkan
