#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "inference/graph/graph.h"

namespace dray {

struct Segment;

// Where the tensors that one device's segments use lie in its scratch memory. Tensors that are never alive together
// share space. A row's stride depends on the width alone, so rows move between devices as one run of bytes.
struct ArenaLayout {
    enum class Holds {
        // An operation's output never overlaps its inputs.
        Everything,
        // For a backend that fuses and reorders: only the tensors that enter or leave a segment, each alive from the
        // start of the stage that makes it to the end of the last that reads it. The backend keeps the others.
        Boundaries,
    };
    static constexpr int kHeadRows = 16;
    static constexpr uint64_t kAbsent = std::numeric_limits<uint64_t>::max();

    ArenaLayout(const Graph& graph, std::span<const Segment> segments, int span, Holds holds);

    static int64_t strideFor(int width);  // in floats

    bool has(int tensor) const { return offsets[tensor] != kAbsent; }
    uint64_t offsetOf(Value value, int row) const {
        return offsets[value.tensor] + (row * strides[value.tensor] + value.offset) * sizeof(float);
    }

    std::vector<uint64_t> offsets;  // in bytes, multiples of 64
    std::vector<int64_t> strides;   // in floats
    uint64_t bytes = 0;
};

// Whether the host or a node outside the segment makes or reads the tensor. It takes constant time.
bool crossesBoundary(const Segment& segment, int tensor);

}  // namespace dray
