#pragma once

#include <span>
#include <vector>

#include "inference/backends/cuda/launches.h"
#include "inference/graph/backend.h"

// From a segment's operations to launches. Lowering touches no card, so it also serves to plan.
namespace dray::cuda {

// The workspace begins with what the host sends.
constexpr uint64_t kSlotsOffset = 0;
constexpr uint64_t kBooksOffset = 256;
constexpr uint64_t kInboxOffset = 32 << 10;  // the batch's tokens, or the tables of its leased experts

constexpr int kFewRows = 16;  // up to here, decoding a matrix for cuBLAS would cost more than it saves

struct Pass {
    int rows = 1;
    int firstWanted = 0;
    bool addsToOutput = false;
    bool usesCublas = true;
    // Without these, the launches have made-up addresses.
    std::span<const CacheBinding> caches;
    const Bindings* bindings = nullptr;
    Address workspace = 0;
};

struct Lowered {
    std::vector<Launch> launches;
    uint64_t workspaceBytes = 0;
};

Lowered lower(const Segment& segment, const Pass& pass);

}  // namespace dray::cuda
