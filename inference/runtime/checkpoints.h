#pragma once

#include <deque>
#include <span>

#include "inference/graph/backend.h"
#include "inference/platform/pages.h"

namespace dray {

// A ring or a recurrent state cannot be wound back at will. This knows how far a sequence's can, and keeps copies of
// them in RAM to go back further. No call may come while a device has work queued.
class Checkpoints {
public:
    struct Copy {
        int length = 0;
        Pages bytes;
    };

    Checkpoints(std::span<const CacheBinding> caches, int context);

    bool needed() const { return !caches_.empty(); }
    // Whether even a pass that is stopped halfway spoils what was there.
    bool recurrent() const;

    // Before the tokens up to `end` are computed.
    void willReach(int end);
    // Of the caches as they are, with `length` tokens. The oldest copy may have to go.
    void save(int length);
    // Makes the caches those of the longest prefix, of at most `length` tokens, that they can be. Returns its length.
    int goBackTo(int length);

    uint64_t bytesEach() const { return bytesEach_; }
    const std::deque<Copy>& copies() const { return copies_; }
    // The other caches have been filled from elsewhere. These hold nothing until `goBackTo` takes one of the copies.
    void adopt(std::deque<Copy> copies);

private:
    // Calls move(buffer, offset in it, the copy's bytes for it).
    template <typename Move>
    void forEachRun(const Copy& copy, const Move& move) const;

    std::vector<const CacheBinding*> caches_;  // that forget
    uint64_t bytesEach_ = 0;
    std::deque<Copy> copies_;  // the shortest first
    int earliest_ = 0;         // length that needs no copy
};

}  // namespace dray
