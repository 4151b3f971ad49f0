#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "inference/graph/backend.h"
#include "inference/memory/plan.h"
#include "inference/platform/machine.h"

namespace dray {

using Backends = std::vector<std::unique_ptr<Backend>>;

// The part of a plan that the executor carries out. Devices are indices into the backends.
struct Placement {
    // While one group of experts is computed with, the next is uploaded.
    static constexpr int kStreamGroups = 2;
    // Likewise stages that come from disk.
    static constexpr int kStagesInFlight = 2;

    int context = 0;
    int span = 0;
    CacheType cacheType = CacheType::F16;
    std::vector<int> deviceOfStage;  // the stages are the embedding, each layer, and the head

    int host = 0;  // the device that holds what stays in RAM
    // The layers on GPUs whose routed experts are in RAM, by stage, and how many of them the GPU has slots for.
    std::map<int, int> slotsOfStage;
    // The GPUs to which long prompts send such experts, and the size of a group.
    std::map<int, uint64_t> streamBytes;
    std::vector<Rates> rates;  // by device

    // If not 0, the host's routed experts stay on disk, and this much RAM caches them. No GPU then borrows any.
    uint64_t shelfBytes = 0;
    std::set<int> streamedStages;  // the host's, whose other matrices every pass reads from disk

    bool usesDisk() const { return shelfBytes > 0 || !streamedStages.empty(); }
    int holderOfExperts(int stage) const { return slotsOfStage.contains(stage) ? host : deviceOfStage[stage]; }
    bool leavesExpertsOnDisk(int stage) const { return shelfBytes > 0 && holderOfExperts(stage) == host; }
    // Whether a stage's GPU computes some of the experts that are in RAM.
    bool lends(int stage) const;
};

// A layer's routed experts, as they lie in RAM.
struct ExpertSet {
    static std::optional<ExpertSet> of(const Graph& graph, int stage, const Backend& host);

    int count = 0;
    int used = 0;                        // by a token
    std::array<WeightId, 3> matrices{};  // gate, up and down
    // These are of one expert.
    std::array<uint64_t, 3> matrixBytes{};
    std::array<uint64_t, 3> offsetsInSlot{};
    uint64_t slotBytes = 0;
    double values = 0;

    // Room for a token's experts, and for as many that are only guessed.
    uint64_t leastShelfBytes() const { return 2 * slotBytes * used; }
    LeasedExpert leaseAt(Place slot, int expert) const;
};

// Null if the stage has no routed experts.
const Node* expertsNodeOf(const Graph& graph, int stage);
// A layer's plain matrices, routed experts aside. Those that other stages use too are left out.
std::vector<WeightId> streamableWeightsOf(const Graph& graph, int stage);
CacheLayout layoutOf(const Cache& cache, CacheType type, const Backend& backend);

}  // namespace dray
