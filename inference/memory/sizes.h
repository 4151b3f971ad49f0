#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "inference/memory/devices.h"

namespace dray {

class Schedule;

constexpr int kShortestSpan = 32;

// What a placement takes of one device.
struct Usage {
    uint64_t weights = 0;  // and the room for those that come from RAM or disk
    uint64_t caches = 0;
    uint64_t scratch = 0;
    uint64_t largestBuffer = 0;  // of those that cannot be split
    bool computes = false;

    uint64_t total() const { return weights + caches + scratch; }
};

// What it takes of them all.
struct Footprint {
    std::vector<Usage> devices;
    uint64_t overhead = 0;  // in RAM: the program, the driver and its staging, rows between devices, and checkpoints
    Usage inRam;            // of the processors and of GPUs that share the RAM
    uint64_t expertsOnDisk = 0;
    uint64_t streamed = 0;  // the other weights on disk

    uint64_t ram() const { return inRam.total() + overhead; }
};

// Asks the backends how much a graph's parts take, and asks each thing once.
class Sizes {
public:
    struct Stage {
        uint64_t dense = 0;  // the weights that every token reads
        uint64_t experts = 0;
        uint64_t streamable = 0;  // of the dense ones
    };

    Sizes(const Graph& graph, const Devices& devices, CacheType cacheType, int shortestSpan = kShortestSpan);

    const Graph& graph() const { return graph_; }
    const Devices& devices() const { return devices_; }
    const std::optional<ExpertSet>& expertsOf(int stage) const { return experts_[stage]; }
    bool hasExperts() const;
    CacheType cacheType() const { return cacheType_; }
    int shortestSpan() const { return shortestSpan_; }
    bool tiesEmbedding() const { return tied_; }

    const Stage& weightsOf(int device, int stage) const { return stages_[device][stage]; }
    uint64_t cachesOf(int device, int stage, int context) const;
    uint64_t largestCache(int device, int context) const;
    // About the most that a GPU needs for any run of layers. Only `scratch` and `largestBuffer` are set.
    Usage scratchOf(int device, int span, bool leases, bool head);

    // Whether some of the model would need a larger buffer than this GPU gives, even at the shortest span.
    bool exceedsBuffers(int gpu, int context);

    // RAM for those of these stages that are being read or used.
    uint64_t roomToStream(const std::set<int>& stages) const;
    // Exact.
    Footprint count(const Placement& placement);

private:
    Usage scratchOf(const Schedule& schedule, int device, int span);

    const Graph& graph_;
    const Devices& devices_;
    CacheType cacheType_;
    int shortestSpan_;
    bool tied_ = false;
    std::vector<std::optional<ExpertSet>> experts_;  // by stage
    std::vector<std::vector<Cache>> caches_;         // by stage
    std::vector<std::vector<Stage>> stages_;         // by device
    std::vector<int> twins_;                         // the first device of the same make
    std::map<std::tuple<int, int, bool, bool>, Usage> scratches_;
    std::map<std::vector<int64_t>, uint64_t> workspaces_;
};

}  // namespace dray
