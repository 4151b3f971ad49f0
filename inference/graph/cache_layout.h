#pragma once

#include <algorithm>
#include <cstdint>

#include "inference/core/units.h"
#include "inference/quant/format.h"

namespace dray {

// A cache's bytes, the same on every device: pages of 64 slots, and in a page each head's slots together.
// So attention reads long runs, and the state of a prefix is a prefix of the bytes. A window's pages are a ring.
// A recurrent state has no slots: it is its heads' floats, end to end.
struct CacheLayout {
    static constexpr int kPageSlots = 64;
    // What a ring holds beyond its window. No span may be longer, or it would overwrite keys that it has yet to see.
    static constexpr int kRingSlack = 512;
    static constexpr int kEndless = 1 << 30;

    CacheLayout(Format valueFormat, int headCount, int headWidth, int windowSlots = 0, bool isRecurrent = false)
        : format(valueFormat),
          heads(headCount),
          width(headWidth),
          rowBytes(bytesOf(valueFormat, headWidth)),
          window(windowSlots),
          ringPages(window > 0 ? static_cast<int>(divideUp(window + kRingSlack, kPageSlots)) : kEndless),
          recurrent(isRecurrent) {}

    int64_t pageBytes() const { return kPageSlots * rowBytes * heads; }
    int64_t offsetOf(int64_t slot, int head) const {
        return slot / kPageSlots % ringPages * pageBytes() +
               (int64_t{head} * kPageSlots + slot % kPageSlots) * rowBytes;
    }
    int64_t bytesFor(int64_t slotCount) const {
        return recurrent ? heads * rowBytes
                         : std::min<int64_t>(divideUp(slotCount, kPageSlots), ringPages) * pageBytes();
    }
    // Whether so many tokens overwrite what the first of them left.
    bool forgetsWithin(int64_t slotCount) const { return recurrent || divideUp(slotCount, kPageSlots) > ringPages; }
    // The most that must be saved to go on from a token that it has since forgotten.
    int64_t checkpointBytes() const {
        return recurrent ? bytesFor(1) : (divideUp(window, kPageSlots) + 1) * pageBytes();
    }

    Format format;
    int heads;
    int width;
    int64_t rowBytes;
    int window;
    int ringPages;  // a slot's page is counted modulo this
    bool recurrent;
};

}  // namespace dray
