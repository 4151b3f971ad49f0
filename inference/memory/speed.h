#pragma once

#include "inference/memory/placement.h"

namespace dray {

// The measured rates, or usual ones.
Rates cpuRatesOf(const Machine& machine, int threads);
Rates gpuRatesOf(const Gpu& gpu, const Rates& cpu);

// The seconds that a weight costs for each token of a reply, with a usual chat's share of prompt tokens.
double costOf(const Rates& rates);

// A token's time in one layer's routed experts: if one device holds them all, and if a GPU has slots for this share.
double secondsInExperts(const ExpertSet& experts, const Rates& device);
double secondsInExperts(const ExpertSet& experts, double share, const Rates& gpu, const Rates& cpu);

constexpr double kUsualDiskBytesPerSecond = 2e9;

struct DiskLoad {
    double cachedShare = 1;  // of the experts on disk
    uint64_t streamedBytes = 0;
    double bytesPerSecond = kUsualDiskBytesPerSecond;
};

// Tokens a second, early in a reply.
double estimateSpeed(const Graph& graph, const Placement& placement, const Backend& host, DiskLoad disk);

}  // namespace dray
