#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace dray::vulkan::lowering {

// Hands out scratch memory while a segment is lowered.
class Workspace {
public:
    // An offset. The memory is free again when the last copy goes.
    using Lease = std::shared_ptr<const uint64_t>;

    // Memory that is used again orders dispatches that could otherwise run together.
    Workspace(uint64_t start, bool reuses) : start_(start), end_(start), reuses_(reuses) {}

    Lease take(uint64_t bytes);
    uint64_t end() const { return end_; }

private:
    struct Block {
        uint64_t end;
        std::weak_ptr<const uint64_t> lease;
    };

    uint64_t start_;
    uint64_t end_;
    bool reuses_;
    std::map<uint64_t, Block> blocks_;
};

}  // namespace dray::vulkan::lowering
