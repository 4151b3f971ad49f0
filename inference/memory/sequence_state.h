#pragma once

#include <algorithm>
#include <vector>

#include "inference/graph/backend.h"

namespace dray {

// What a sequence keeps on the devices: each of the graph's caches, with room for the whole context.
struct SequenceState {
    std::vector<CacheBinding> caches;
};

// How many copies of this size a sequence keeps in RAM, of the caches that cannot be wound back.
inline int checkpointsKeptOf(uint64_t bytes) {
    return static_cast<int>(std::clamp<uint64_t>(512 * kMiB / (bytes + 1), 2, 8));
}

}  // namespace dray
