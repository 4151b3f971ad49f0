#include "inference/memory/disk_room.h"

#include <algorithm>

namespace dray {
namespace {

// Evenly spread, so that the disk works while the stages between them are computed.
std::set<int> someOf(const std::vector<int>& stages, size_t count) {
    std::set<int> some;
    for (size_t index = 0; index < count; ++index) some.insert(stages[index * stages.size() / count]);
    return some;
}

}  // namespace

void leaveMostOnDisk(Placement& placement, const Sizes& sizes) {
    placement.streamBytes.clear();
    for (auto& [stage, slots] : placement.slotsOfStage) slots = 0;
    for (int stage = 1; stage < sizes.graph().headStage(); ++stage) {
        if (const auto& experts = sizes.expertsOf(stage);
            experts && placement.holderOfExperts(stage) == placement.host) {
            placement.shelfBytes = std::max(placement.shelfBytes, experts->leastShelfBytes());
        }
        if (placement.deviceOfStage[stage] == placement.host && sizes.weightsOf(placement.host, stage).streamable > 0) {
            placement.streamedStages.insert(stage);
        }
    }
}

void bringIntoRam(Placement& placement, const Sizes& sizes, uint64_t spare) {
    const std::vector<int> all(placement.streamedStages.begin(), placement.streamedStages.end());
    const auto ramWith = [&](const std::set<int>& streamed) {
        uint64_t bytes = sizes.roomToStream(streamed);
        for (const int stage : all) {
            if (!streamed.contains(stage)) bytes += sizes.weightsOf(placement.host, stage).streamable;
        }
        return bytes;
    };
    const uint64_t room = spare + ramWith(placement.streamedStages);
    size_t count = 0;
    while (ramWith(someOf(all, count)) > room) ++count;
    placement.streamedStages = someOf(all, count);

    uint64_t experts = 0;
    for (int stage = 1; stage < sizes.graph().headStage(); ++stage) {
        const auto& set = sizes.expertsOf(stage);
        if (set && placement.leavesExpertsOnDisk(stage)) experts += set->count * set->slotBytes;
    }
    const uint64_t most = placement.shelfBytes + room - ramWith(placement.streamedStages);
    placement.shelfBytes = std::min(most, std::max(experts, placement.shelfBytes));
}

}  // namespace dray
