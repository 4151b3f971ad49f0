#include "inference/memory/schedule.h"

#include <algorithm>
#include <set>

namespace dray {

namespace {

// Nodes in their new order, and where their segments end.
struct Draft {
    struct Cut {
        size_t end;
        int device;
        bool leased;
    };

    void add(std::span<const Node> segment, int device, bool leased = false) {
        if (segment.empty()) return;
        nodes.insert(nodes.end(), segment.begin(), segment.end());
        cuts.push_back({nodes.size(), device, leased});
    }

    std::vector<Node> nodes;
    std::vector<Cut> cuts;
};

// What does not wait for the routed experts, such as the shared ones, runs on the GPU while the host computes.
void addLayerWithExpertsInRam(Draft& draft, Graph& graph, const Placement& placement, int stage) {
    const int gpu = placement.deviceOfStage[stage];
    const std::span<const Node> nodes = graph.nodesOf(stage);
    const Node& experts = *expertsNodeOf(graph, stage);
    const size_t index = &experts - nodes.data();
    std::vector<Node> meanwhile;
    std::vector<Node> afterwards;
    std::set<int> late{experts.output.tensor};
    for (const Node& node : nodes.subspan(index + 1)) {
        const bool waits = !cachesOf(node.operation).empty() ||
                           std::ranges::any_of(node.inputs, [&](const Value& x) { return late.contains(x.tensor); });
        if (waits) late.insert(node.output.tensor);
        (waits ? afterwards : meanwhile).push_back(node);
    }

    draft.add(nodes.first(index), gpu);
    draft.add(meanwhile, gpu);
    if (placement.lends(stage)) {
        Node sum{op::Add{}, {}, experts.output, stage, experts.everyRow};
        for (const int device : {placement.host, gpu}) {
            Node half = experts;
            half.output = sum.inputs.emplace_back(graph.addTensor(experts.output.width, stage));
            draft.add({&half, 1}, device, true);
        }
        afterwards.insert(afterwards.begin(), sum);
    } else {
        draft.add({&experts, 1}, placement.host);
    }
    draft.add(afterwards, gpu);
}

}  // namespace

Schedule::Schedule(Graph graph, const Placement& placement) : graph_(std::move(graph)), host_(placement.host) {
    Draft draft;
    for (int stage = 0; stage < graph_.stageCount(); ++stage) {
        if (placement.slotsOfStage.contains(stage)) {
            addLayerWithExpertsInRam(draft, graph_, placement, stage);
        } else {
            draft.add(graph_.nodesOf(stage), placement.deviceOfStage[stage]);
        }
    }
    graph_.replaceNodes(std::move(draft.nodes));

    size_t first = 0;
    for (const Draft::Cut& cut : draft.cuts) {
        const auto nodes = std::span(graph_.nodes()).subspan(first, cut.end - first);
        const int rows = nodes[0].stage == graph_.headStage() ? ArenaLayout::kHeadRows : placement.span;
        tasks_.push_back({cut.device, {&graph_, nodes, rows, cut.leased}});
        first = cut.end;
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
        if (!segment.leased || device == host_) continue;
        const auto& experts = std::get<op::Experts>(segment.nodes[0].operation);
        for (const ScaledMatrix& matrix : {experts.gate, experts.up, experts.down}) ids.erase(matrix.weight);
    }
    return {ids.begin(), ids.end()};
}

}  // namespace dray
