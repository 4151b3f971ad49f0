#pragma once

#include <span>
#include <vector>

#include "inference/backends/vulkan/device_info.h"
#include "inference/backends/vulkan/dispatch.h"
#include "inference/graph/backend.h"

// From a segment's operations to dispatches. Lowering touches no device, so it also serves to plan.
namespace dray::vulkan::lowering {

// The workspace begins with what the host sends.
constexpr uint64_t kSlotOffset = 0;  // the batch's first slot, and then its visible slots
constexpr uint64_t kBooksOffset = 256;
constexpr uint64_t kInboxOffset =
    32 << 10;  // the batch's tokens, or the tables of its leased gate, up and down matrices

struct Pass {
    int rows = 1;
    int firstWanted = 0;
    int firstSlot = 0;     // for one row, only the dispatches' cost depends on it
    int visibleSlots = 0;  // likewise
    bool addsToOutput = false;
    // Without these, the dispatches have made-up addresses, and caches are taken for F16.
    std::span<const CacheLayout> layouts;
    std::span<const CacheBinding> caches;
    const Bindings* bindings = nullptr;
    uint64_t workspace = 0;
};

struct Lowered {
    std::vector<Dispatch> dispatches;
    std::vector<CacheId> caches;  // that they use
    uint64_t workspaceBytes = 0;
};

Lowered lower(const DeviceInfo& device, const Segment& segment, const Pass& pass);

// No other pass needs more workspace than these, or another kernel.
std::vector<Pass> passesThatStandForAll(const Segment& segment);

// Of a buffer that `allocate` gave.
uint64_t addressOf(const Buffer& buffer);

}  // namespace dray::vulkan::lowering
