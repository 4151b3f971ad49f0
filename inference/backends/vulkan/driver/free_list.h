#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <optional>

namespace dray::vulkan {

// The unused stretches of a block.
class FreeList {
public:
    // The start of the shortest that is long enough, and its length.
    std::optional<std::pair<uint64_t, uint64_t>> bestFit(uint64_t bytes) const {
        std::optional<std::pair<uint64_t, uint64_t>> best;
        for (const auto& stretch : stretches_) {
            if (stretch.second >= bytes && (!best || stretch.second < best->second)) best = stretch;
        }
        return best;
    }

    // From the start of a stretch.
    void take(uint64_t start, uint64_t bytes) {
        const uint64_t length = stretches_.extract(start).mapped();
        if (length > bytes) stretches_.emplace(start + bytes, length - bytes);
    }

    void add(uint64_t start, uint64_t bytes) {
        if (const auto after = stretches_.extract(start + bytes)) bytes += after.mapped();
        if (const auto next = stretches_.lower_bound(start); next != stretches_.begin()) {
            auto& [before, length] = *std::prev(next);
            if (before + length == start) {
                length += bytes;
                return;
            }
        }
        stretches_.emplace(start, bytes);
    }

private:
    std::map<uint64_t, uint64_t> stretches_;  // lengths, by start
};

}  // namespace dray::vulkan
