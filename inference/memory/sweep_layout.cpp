#include "inference/memory/sweep_layout.h"

#include <algorithm>
#include <map>
#include <set>

namespace dray {
namespace {

// In the order of their numbers.
std::set<int> tensorsReadIn(const Graph& graph, int stage) {
    if (stage == graph.headStage()) return {graph.trunkOutput().tensor};
    std::set<int> read;
    for (const Node& node : graph.nodesOf(stage)) {
        for (const Value& input : node.inputs) read.insert(input.tensor);
    }
    return read;
}

}  // namespace

// A span is restored before it is saved, so a stage's results may take the stores of what it was the last to read.
SweepLayout::SweepLayout(const Graph& swept, int rows) : graph(swept), mostRows(rows), stages(swept.stageCount()) {
    std::map<int, int> lastStages;  // by tensor
    for (int stage = 0; stage < graph.stageCount(); ++stage) {
        segments.push_back({&graph, graph.nodesOf(stage), stage == graph.headStage() ? ArenaLayout::kHeadRows : kSpan});
        for (const int tensor : tensorsReadIn(graph, stage)) lastStages[tensor] = stage;
    }
    std::map<int, int> stored;  // by tensor
    std::set<int> vacant;
    for (int stage = 0; stage < graph.stageCount(); ++stage) {
        std::vector<Value> made;
        for (const int tensor : tensorsReadIn(graph, stage)) {
            const Value whole{tensor, 0, graph.tensors()[tensor].width};
            if (const auto found = stored.find(tensor); found != stored.end()) {
                stages[stage].restores.push_back({whole, found->second});
                if (lastStages[tensor] == stage) vacant.insert(found->second);
            } else if (graph.tensors()[tensor].maker == Tensor::kHost) {
                stages[stage].fills.push_back(made.emplace_back(whole));
            }
        }
        for (const Node& node : graph.nodesOf(stage)) made.push_back(node.output);
        for (const Value& value : made) {
            if (lastStages[value.tensor] <= stage) continue;
            const auto alike = std::ranges::find(vacant, value.width, [&](int store) { return storeWidths[store]; });
            const int store = alike == vacant.end() ? static_cast<int>(storeWidths.size()) : *alike;
            if (vacant.erase(store) == 0) storeWidths.push_back(value.width);
            stages[stage].saves.push_back({value, stored[value.tensor] = store});
        }
    }
}

uint64_t SweepLayout::bytesOfStore(int store) const {
    return mostRows * ArenaLayout::strideFor(storeWidths[store]) * sizeof(float);
}

Usage SweepLayout::usageOn(const Backend& backend) const {
    Usage usage{.computes = true};
    const auto add = [&](uint64_t bytes) {
        usage.scratch += bytes;
        usage.largestBuffer = std::max(usage.largestBuffer, bytes);
    };
    for (const GraphWeight& weight : graph.weights()) usage.weights += backend.bytesFor(weight);
    for (const Cache& cache : graph.caches()) add(layoutOf(cache, CacheType::F16, backend).bytesFor(mostRows));
    for (int store = 0; store < std::ssize(storeWidths); ++store) add(bytesOfStore(store));
    add(ArenaLayout(graph, segments, kSpan, backend.arenaHolds()).bytes);
    uint64_t workspace = 0;
    for (const Segment& segment : segments) workspace = std::max(workspace, backend.workspaceFor(segment));
    add(workspace);
    return usage;
}

}  // namespace dray
