#include "inference/memory/schedule.h"

#include <algorithm>
#include <set>

namespace dray {

Schedule::Schedule(Graph graph, const Placement& placement) : graph_(std::move(graph)) {
    for (int stage = 0; stage < graph_.stageCount(); ++stage) {
        const int rows = stage == graph_.headStage() ? ArenaLayout::kHeadRows : placement.span;
        const std::span<const Node> nodes = graph_.nodesOf(stage);
        if (!nodes.empty()) tasks_.push_back({placement.deviceOfStage[stage], {&graph_, nodes, rows}});
    }
    addTransfers(placement.span);
}

void Schedule::addTransfers(int span) {
    std::vector<Task*> makers(graph_.tensors().size());
    std::set<std::pair<int, int>> delivered;  // tensors and devices
    std::vector<const Task*> busyUntil;       // by parcel
    for (Task& task : tasks_) {
        const auto bring = [&](const Value& value) {
            Task* maker = makers[value.tensor];
            if (maker == nullptr || maker->device == task.device) return;
            if (!delivered.emplace(value.tensor, task.device).second) return;
            const size_t parcel =
                std::ranges::find_if(busyUntil, [&](const Task* last) { return last <= maker; }) - busyUntil.begin();
            busyUntil.resize(std::max(busyUntil.size(), parcel + 1));
            parcelBytes_.resize(busyUntil.size());
            busyUntil[parcel] = &task;
            const int64_t stride = ArenaLayout::strideFor(graph_.tensors()[value.tensor].width);
            parcelBytes_[parcel] = std::max(parcelBytes_[parcel], span * stride * sizeof(float));
            task.imports.push_back({value.tensor, maker->device, static_cast<int>(parcel)});
            maker->exports.push_back(task.imports.back());
        };
        if (task.stage() == graph_.headStage()) bring(graph_.trunkOutput());
        for (const Node& node : task.segment.nodes) {
            std::ranges::for_each(node.inputs, bring);
            makers[node.output.tensor] = &task;
        }
    }
}

std::vector<Segment> Schedule::segmentsOn(int device) const {
    std::vector<Segment> segments;
    for (const Task& task : tasks_) {
        if (task.device == device) segments.push_back(task.segment);
    }
    return segments;
}

std::vector<WeightId> Schedule::weightsOn(int device) const {
    std::set<WeightId> ids;
    for (const Segment& segment : segmentsOn(device)) {
        for (const Node& node : segment.nodes) {
            for (const WeightId id : weightsOf(node.operation)) ids.insert(id);
        }
    }
    return {ids.begin(), ids.end()};
}

}  // namespace dray
