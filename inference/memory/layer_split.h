#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace dray {

// A GPU, and what a row of items would take of it. An item is a layer or the head.
struct Shelf {
    int64_t room = 0;
    double share = 1;
    // Running totals, from 0: what must be on it, and that with the routed experts.
    std::vector<int64_t> needed{0};
    std::vector<int64_t> wanted{0};
    std::vector<bool> clings;  // by item: it must be on the shelf of the one before
};

// All three give each item's shelf. Shelves take runs of items, in order. The first `layers` items are the layers.

// The first shelf takes the first share of the layers. The head goes with the last layer.
std::vector<int> splitByShares(std::span<const double> shares, int layers, int items);

// These leave out as few of the first items as they can, so they may give fewer shelves than there are items.
std::vector<int> fitByShares(std::span<const Shelf> shelves, int layers);
// It leaves the fewest experts without room, and then loads the shelves evenly.
std::vector<int> fitByRoom(std::span<const Shelf> shelves, int layers);

}  // namespace dray
