#pragma once

#include <cstddef>

#include "inference/backends/vulkan/driver/context.h"

namespace dray::vulkan {

// One allocation, with one buffer over all of it.
class Block {
public:
    Block(const Context& context, uint64_t bytes, Use use);

    VkBuffer buffer() const { return buffer_.get(); }
    uint64_t bytes() const { return bytes_; }
    uint64_t address() const { return address_; }
    std::byte* mapped() const { return static_cast<std::byte*>(mapped_); }  // for staging

private:
    Owned<VkDeviceMemory, &VolkDeviceTable::vkFreeMemory> memory_;
    Owned<VkBuffer, &VolkDeviceTable::vkDestroyBuffer> buffer_;
    uint64_t bytes_;
    uint64_t address_ = 0;
    void* mapped_ = nullptr;
};

}  // namespace dray::vulkan
