#pragma once

#include "inference/memory/placement.h"

namespace dray {

// The measured rates, or usual ones.
Rates cpuRatesOf(const Machine& machine, int threads);
Rates gpuRatesOf(const Gpu& gpu, const Rates& cpu);

// A token's time in one layer's routed experts: if one device holds them all, and if a GPU has slots for this share.
double secondsInExperts(const ExpertSet& experts, const Rates& device);
double secondsInExperts(const ExpertSet& experts, double share, const Rates& gpu, const Rates& cpu);

struct OnDiskShare {
    double ofExperts = 0;  // of those that are not on a GPU
    uint64_t otherBytes = 0;
};

// Tokens a second, early in a reply.
double estimateSpeed(const Graph& graph, const Placement& placement, const Backend& host, OnDiskShare disk);

}  // namespace dray
