#pragma once

#include <cstdint>

#include "inference/core/units.h"
#include "inference/quant/format.h"

namespace dray {

// A cache's bytes, the same on every device: pages of 64 slots, and in a page each head's slots together.
// So attention reads long runs, and the state of a prefix is a prefix of the bytes.
struct CacheLayout {
    static constexpr int kPageSlots = 64;

    CacheLayout(Format valueFormat, int headCount, int headWidth)
        : format(valueFormat), heads(headCount), width(headWidth), rowBytes(bytesOf(valueFormat, headWidth)) {}

    int64_t offsetOf(int64_t slot, int head) const {
        return ((slot / kPageSlots * heads + head) * kPageSlots + slot % kPageSlots) * rowBytes;
    }
    int64_t bytesFor(int64_t slotCount) const { return roundUp(slotCount, kPageSlots) * heads * rowBytes; }

    Format format;
    int heads;
    int width;
    int64_t rowBytes;
};

}  // namespace dray
