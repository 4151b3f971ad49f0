#include "inference/memory/layer_split.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace dray {
namespace {

int itemsOf(std::span<const Shelf> shelves) { return static_cast<int>(shelves[0].needed.size()) - 1; }

bool clings(const Shelf& shelf, int item) { return item < std::ssize(shelf.clings) && shelf.clings[item]; }

bool holds(const Shelf& shelf, int first, int end) {
    return first == end || shelf.needed[end] - shelf.needed[first] <= shelf.room;
}

// The best way to put the items from some one on onto the shelves from some one on.
struct Way {
    int64_t overflow = 0;
    double unevenness = 0;
    int end = 0;  // of the first shelf's run

    auto operator<=>(const Way&) const = default;
};

Way extended(Way rest, const Shelf& shelf, int first, int end, int layers) {
    rest.end = end;
    if (first == end) return rest;
    rest.overflow += std::max<int64_t>(0, shelf.wanted[end] - shelf.wanted[first] - shelf.room);
    const auto load = static_cast<double>(shelf.wanted[std::min(end, layers)] - shelf.wanted[first]);
    rest.unevenness += load * load / static_cast<double>(shelf.room + 1);
    return rest;
}

}  // namespace

std::vector<int> splitByShares(std::span<const double> shares, int layers, int items) {
    const double largest = std::ranges::max(shares);
    double total = 0;
    for (const double share : shares) total += share / largest;
    std::vector<int> shelves;
    size_t shelf = 0;
    double reached = shares[0] / largest;
    for (int item = 0; item < items; ++item) {
        const double middle = (std::max(0, std::min(item, layers - 1)) + 0.5) / std::max(layers, 1);
        while (middle * total > reached && shelf + 1 < shares.size()) reached += shares[++shelf] / largest;
        shelves.push_back(static_cast<int>(shelf));
    }
    return shelves;
}

std::vector<int> fitByShares(std::span<const Shelf> shelves, int layers) {
    std::vector<double> shares;
    for (const Shelf& shelf : shelves) shares.push_back(shelf.share);
    for (int skipped = 0; skipped < layers; ++skipped) {
        std::vector<int> split = splitByShares(shares, layers - skipped, itemsOf(shelves) - skipped);
        for (int index = 1; index < std::ssize(split); ++index) {
            if (clings(shelves[0], skipped + index)) split[index] = split[index - 1];
        }
        bool fits = !clings(shelves[0], skipped);
        for (int shelf = 0, first = skipped; shelf < std::ssize(shelves); ++shelf) {
            const int end = first + static_cast<int>(std::ranges::count(split, shelf));
            fits = fits && holds(shelves[shelf], first, end);
            first = end;
        }
        if (fits) return split;
    }
    return {};
}

std::vector<int> fitByRoom(std::span<const Shelf> shelves, int layers) {
    const int items = itemsOf(shelves);
    std::vector ways(shelves.size() + 1, std::vector<std::optional<Way>>(items + 1));
    ways.back()[items] = Way{};
    for (int shelf = static_cast<int>(shelves.size()) - 1; shelf >= 0; --shelf) {
        for (int first = 0; first <= items; ++first) {
            if (clings(shelves[shelf], first)) continue;
            std::optional<Way>& best = ways[shelf][first];
            for (int end = first; end <= items && holds(shelves[shelf], first, end); ++end) {
                if (!ways[shelf + 1][end]) continue;
                const Way way = extended(*ways[shelf + 1][end], shelves[shelf], first, end, layers);
                if (!best || way < *best) best = way;
            }
        }
    }

    int item = 0;
    while (!ways[0][item]) ++item;
    std::vector<int> split;
    for (int shelf = 0; shelf < std::ssize(shelves); ++shelf) {
        const int end = ways[shelf][item]->end;
        split.insert(split.end(), end - item, shelf);
        item = end;
    }
    return split;
}

}  // namespace dray
