#pragma once

#include <list>
#include <mutex>

#include "inference/backends/vulkan/device_buffer.h"
#include "inference/backends/vulkan/driver/block.h"
#include "inference/backends/vulkan/driver/free_list.h"

namespace dray::vulkan {

struct Holdings {
    uint64_t used = 0;
    uint64_t spare = 0;  // in blocks, and not handed out
    uint64_t blocks = 0;
};

struct BlockLimits {
    uint64_t largest = 0;
    uint64_t mostBlocks = 0;
    uint64_t memory = 0;
};

// The size of a new block for a request that fits in none. It has room for more of the kind as long as that keeps the
// spare bytes under 2%, and regardless once the driver's count of allocations runs short.
uint64_t blockSizeFor(uint64_t bytes, const Holdings& holdings, const BlockLimits& limits);

// Hands out device memory from blocks, to any thread.
class Allocator {
public:
    explicit Allocator(const Context& context);

    Slice take(uint64_t bytes);
    void giveBack(const Slice& slice) noexcept;

private:
    struct Shared {
        Shared(const Context& context, uint64_t bytes) : block(context, bytes, Use::Device) {}

        Block block;
        FreeList free;
        uint64_t used = 0;
    };

    Shared& addBlockFor(uint64_t bytes);
    uint64_t room() const;
    [[noreturn]] void refuse(uint64_t bytes) const;
    void count(int64_t heldBytes);

    const Context& context_;
    std::atomic<uint64_t>& heldByProcess_;
    std::mutex mutex_;
    std::list<Shared> blocks_;
    Holdings holdings_;
    uint64_t padding_ = 0;  // for a driver whose blocks turn out not to be aligned
};

}  // namespace dray::vulkan
