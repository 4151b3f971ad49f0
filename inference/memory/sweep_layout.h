#pragma once

#include <vector>

#include "inference/memory/sizes.h"

namespace dray {

// How a graph whose rows all attend to one another runs on one device: each stage over all the rows, a span at a time,
// before the next stage. So scratch memory is bounded, and the rest grows only linearly with the rows.
struct SweepLayout {
    static constexpr int kSpan = 512;

    // A tensor that a later stage reads. It waits in a store, which has room for every row.
    struct Carried {
        Value value;
        int store;
    };
    struct Stage {
        std::vector<Value> fills;  // by the host
        std::vector<Carried> restores;
        std::vector<Carried> saves;
    };

    // The graph must outlive it.
    SweepLayout(const Graph& swept, int rows);

    int mostResults() const { return mostRows / (graph.headInput().width / graph.trunkOutput().width); }
    uint64_t bytesOfStore(int store) const;

    Usage usageOn(const Backend& backend) const;

    const Graph& graph;
    int mostRows;
    std::vector<Segment> segments;  // by stage
    std::vector<Stage> stages;      // the head restores only the trunk's output
    std::vector<int> storeWidths;
};

}  // namespace dray
