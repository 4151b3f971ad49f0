#include "inference/graph/arena_layout.h"

#include <algorithm>
#include <map>

#include "inference/core/units.h"
#include "inference/graph/backend.h"

namespace dray {
namespace {

// In nodes, or where only boundaries are held, in stages.
struct Life {
    int birth;
    int death;
    int tensor;
};

std::vector<bool> tensorsHeld(const Graph& graph, std::span<const Segment> segments, ArenaLayout::Holds holds) {
    std::vector<bool> held(graph.tensors().size());
    for (const Segment& segment : segments) {
        const auto hold = [&](const Value& value) {
            if (holds == ArenaLayout::Holds::Everything || crossesBoundary(segment, value.tensor)) {
                held[value.tensor] = true;
            }
        };
        for (const Node& node : segment.nodes) {
            std::ranges::for_each(node.inputs, hold);
            hold(node.output);
            if (node.stage == graph.headStage()) hold(graph.trunkOutput());
        }
    }
    if (!segments.empty()) held[graph.headInput().tensor] = true;
    return held;
}

Life lifeOf(const Graph& graph, int index, ArenaLayout::Holds holds) {
    const Tensor& tensor = graph.tensors()[index];
    if (tensor.maker == Tensor::kHost) return {-1, Tensor::kForever, index};
    if (holds == ArenaLayout::Holds::Everything) return {tensor.maker, tensor.lastReader, index};
    const bool kept = tensor.lastReader == Tensor::kForever;
    return {tensor.stage, kept ? Tensor::kForever : graph.nodes()[tensor.lastReader].stage, index};
}

}  // namespace

// Rows that lie a multiple of 2 KiB apart would compete for the same few cache sets.
int64_t ArenaLayout::strideFor(int width) {
    constexpr int64_t kLineFloats = 16;
    const int64_t stride = roundUp(width, kLineFloats);
    return stride > 0 && stride % 512 == 0 ? stride + kLineFloats : stride;
}

ArenaLayout::ArenaLayout(const Graph& graph, std::span<const Segment> segments, int span, Holds holds)
    : offsets(graph.tensors().size(), kAbsent) {
    const std::vector<bool> held = tensorsHeld(graph, segments, holds);
    std::vector<Life> lives;
    for (int tensor = 0; tensor < std::ssize(held); ++tensor) {
        strides.push_back(strideFor(graph.tensors()[tensor].width));
        if (held[tensor]) lives.push_back(lifeOf(graph, tensor, holds));
    }
    std::ranges::sort(lives, {}, [](const Life& life) { return std::pair(life.birth, life.tensor); });

    struct Block {
        uint64_t end;
        int death;
    };
    std::map<uint64_t, Block> live;  // by where they start
    for (const Life& life : lives) {
        std::erase_if(live, [&](const auto& entry) { return entry.second.death < life.birth; });
        const int rows = graph.tensors()[life.tensor].stage == graph.headStage() ? kHeadRows : span;
        const uint64_t size = rows * strides[life.tensor] * sizeof(float);
        uint64_t start = 0;
        for (const auto& [taken, block] : live) {
            if (taken - start >= size) break;
            start = block.end;
        }
        if (size > 0) live.emplace(start, Block{start + size, life.death});
        offsets[life.tensor] = start;
        bytes = std::max(bytes, start + size);
    }
}

bool crossesBoundary(const Segment& segment, int tensor) {
    const Tensor& subject = segment.graph->tensors()[tensor];
    const int64_t first = segment.nodes.data() - segment.graph->nodes().data();
    return subject.maker < first || subject.lastReader >= first + std::ssize(segment.nodes);
}

}  // namespace dray
