#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "inference/backends/vulkan/dispatch.h"

namespace dray::vulkan {

// Counts for the whole process, for tests and benchmarks.
struct Counters {
    // A Stream's, as run and not as recorded. Barriers are those between and before waves; waits are of Stream::wait.
    std::atomic<int64_t> dispatches, barriers, submits, waits;
    std::atomic<int64_t> recordings, pipelines;
    std::atomic<int64_t> allocatedBytes;  // of device memory, as held now
    std::atomic<int64_t> validationMessages;
};

inline Counters& counters() {
    static Counters counts;
    return counts;
}

// What a driver says of a pipeline, such as its registers, under the driver's own names.
using Statistics = std::map<std::string, double>;

// Of the pipelines built since the last call, under DRAY_VULKAN=statistics.
std::map<Kernel, Statistics> takeStatistics();

// The names of the shaders that any Stream has recorded.
std::vector<std::string> shadersRun();

}  // namespace dray::vulkan
