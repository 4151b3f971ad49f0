#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "inference/graph/backend.h"

namespace dray {

// The experts from disk that RAM holds. When room is needed, the one that has been chosen least of late goes, and of
// equals, the one whose layer comes round last. So a shelf that is smaller than a token's needs still hits, where
// one that dropped the least recent would never.
class ExpertShelf {
public:
    using Allocate = std::function<std::unique_ptr<Buffer>(uint64_t bytes)>;

    ExpertShelf(uint64_t limit, Allocate allocate) : limit_(limit), allocate_(std::move(allocate)) {}

    // In the order in which they run. Returns its number.
    int addLayer(int experts, uint64_t bytesEach);
    // `choices` has, for each expert, how many of the pass's tokens chose it.
    void record(int layer, std::span<const int> choices, int tokens);

    bool holds(int layer, int expert) const;
    // What these two give is pinned: it stays until it is released. Null if the expert is absent.
    Buffer* take(int layer, int expert);
    // Room to read an absent one into. Null if too much is pinned.
    Buffer* admit(int layer, int expert);
    void release(int layer, int expert, bool whole = true);

    // These two are for any thread.
    void setLimit(uint64_t bytes);
    uint64_t heldBytes() const;

private:
    struct Entry {
        std::unique_ptr<Buffer> buffer;
        float score = 0;  // also of one that is absent
        bool whole = false;
        bool pinned = false;
    };
    struct Layer {
        uint64_t bytesEach;
        std::vector<Entry> entries;
    };
    struct Vacated {
        std::unique_ptr<Buffer> buffer;
        uint64_t bytes = 0;
    };

    Vacated evict();

    mutable std::mutex mutex_;
    uint64_t limit_;
    uint64_t held_ = 0;
    Allocate allocate_;
    std::vector<Layer> layers_;
    size_t current_ = 0;
};

}  // namespace dray
