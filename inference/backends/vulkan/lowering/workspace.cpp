#include "inference/backends/vulkan/lowering/workspace.h"

#include <algorithm>

#include "inference/core/units.h"

namespace dray::vulkan::lowering {

Workspace::Lease Workspace::take(uint64_t bytes) {
    constexpr int64_t kAlignment = 256;
    const uint64_t size = roundUp(std::max<int64_t>(static_cast<int64_t>(bytes), 1), kAlignment);
    if (reuses_) std::erase_if(blocks_, [](const auto& entry) { return entry.second.lease.expired(); });
    uint64_t start = start_;
    for (const auto& [taken, block] : blocks_) {
        if (taken - start >= size) break;
        start = block.end;
    }
    Lease lease = std::make_shared<const uint64_t>(start);
    blocks_.emplace(start, Block{start + size, lease});
    end_ = std::max(end_, start + size);
    return lease;
}

}  // namespace dray::vulkan::lowering
