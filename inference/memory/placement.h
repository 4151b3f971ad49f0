#pragma once

#include <memory>
#include <vector>

#include "inference/graph/backend.h"
#include "inference/memory/plan.h"

namespace dray {

using Backends = std::vector<std::unique_ptr<Backend>>;

// The part of a plan that the executor carries out. Devices are indices into the backends.
struct Placement {
    int context = 0;
    int span = 0;
    CacheType cacheType = CacheType::F16;
    std::vector<int> deviceOfStage;  // the stages are the embedding, each layer, and the head
};

CacheLayout layoutOf(const Cache& cache, CacheType type, const Backend& backend);

}  // namespace dray
