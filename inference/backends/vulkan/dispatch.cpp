#include "inference/backends/vulkan/dispatch.h"

#include <algorithm>
#include <utility>

namespace dray::vulkan {
namespace {

bool overlap(std::span<const Range> some, std::span<const Range> others) {
    for (const Range& one : some) {
        for (const Range& other : others) {
            const uint64_t start = std::max(one.address, other.address);
            if (start < std::min(one.address + one.bytes, other.address + other.bytes)) return true;
        }
    }
    return false;
}

// Parts of equal size, so that the last does not leave most of a GPU idle.
uint64_t groupsPerLaunch(const Dispatch& dispatch, uint32_t mostGroups, double mostMacs) {
    const auto groups = static_cast<double>(dispatch.groups);
    const double affordable = dispatch.macs > mostMacs ? mostMacs / (dispatch.macs / groups) : groups;
    const auto most = static_cast<uint64_t>(std::clamp<double>(affordable, 1, mostGroups));
    const uint64_t parts = (dispatch.groups + most - 1) / most;
    return (dispatch.groups + parts - 1) / parts;
}

}  // namespace

bool Footprint::blocks(std::span<const Range> reads, std::span<const Range> writes) const {
    return overlap(writes_, reads) || overlap(writes_, writes) || overlap(reads_, writes);
}

void Footprint::add(std::span<const Range> reads, std::span<const Range> writes) {
    reads_.insert(reads_.end(), reads.begin(), reads.end());
    writes_.insert(writes_.end(), writes.begin(), writes.end());
}

std::vector<Wave> wavesOf(std::span<const Dispatch> dispatches) {
    std::vector<Wave> waves;
    std::vector<Footprint> footprints;
    for (int index = 0; std::cmp_less(index, dispatches.size()); ++index) {
        const Dispatch& dispatch = dispatches[index];
        size_t wave = waves.size();
        while (wave > 0 && !footprints[wave - 1].blocks(dispatch.reads, dispatch.writes)) --wave;
        if (wave == waves.size()) {
            waves.emplace_back();
            footprints.emplace_back();
        }
        waves[wave].push_back(index);
        footprints[wave].add(dispatch.reads, dispatch.writes);
    }
    return waves;
}

std::vector<Stint> stintsOf(std::span<const Dispatch> dispatches, std::span<const Wave> waves, uint32_t mostGroups,
                            double mostMacs) {
    std::vector<Stint> stints;
    for (const Wave& wave : waves) {
        bool first = true;
        for (const int index : wave) {
            const Dispatch& dispatch = dispatches[index];
            if (dispatch.groups == 0) continue;
            const uint64_t step = groupsPerLaunch(dispatch, mostGroups, mostMacs);
            for (uint64_t start = 0; start < dispatch.groups; start += step) {
                const auto groups = static_cast<uint32_t>(std::min(step, dispatch.groups - start));
                const double macs = dispatch.macs / static_cast<double>(dispatch.groups) * groups;
                if (stints.empty() || stints.back().macs + macs > mostMacs) stints.emplace_back();
                stints.back().launches.push_back(
                    {index, static_cast<uint32_t>(start), groups, std::exchange(first, false)});
                stints.back().macs += macs;
            }
        }
    }
    return stints;
}

}  // namespace dray::vulkan
