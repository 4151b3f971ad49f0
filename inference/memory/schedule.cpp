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
        Task::Disk disk;
    };

    void add(std::span<const Node> segment, int device, bool leased = false, Task::Disk disk = Task::Disk::None) {
        if (segment.empty()) return;
        nodes.insert(nodes.end(), segment.begin(), segment.end());
        cuts.push_back({nodes.size(), device, leased, disk});
    }

    std::vector<Node> nodes;
    std::vector<Cut> cuts;
};

// The steps that lead to a layer's route, taken from the layer's input as if attention added nothing to it. Empty if
// they are no plain chain.
std::vector<Node> guessOfRoute(Graph& graph, const Node& experts) {
    const Value input = graph.nodesOf(experts.stage - 1).back().output;
    std::vector<Node> chain;
    for (Value value = experts.inputs[1];;) {
        const int maker = graph.tensors()[value.tensor].maker;
        if (maker == Tensor::kHost || graph.nodes()[maker].output != value) return {};
        const Node& node = graph.nodes()[maker];
        if (node.stage != experts.stage || node.inputs.size() != 1 || !cachesOf(node.operation).empty()) break;
        chain.insert(chain.begin(), node);
        value = node.inputs[0];
    }
    if (chain.empty() || chain[0].inputs[0].width != input.width) return {};
    Value last = input;
    for (Node& node : chain) {
        node.inputs = {last};
        node.output = last = graph.addTensor(node.output.width, node.stage);
        node.everyRow = experts.everyRow;
    }
    return chain;
}

// What does not wait for the routed experts, such as the shared ones, runs while the host computes them for a GPU, or
// while they come from disk.
void addLayerAroundExperts(Draft& draft, Graph& graph, const Placement& placement, int stage) {
    const int device = placement.deviceOfStage[stage];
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

    const bool onDisk = placement.leavesExpertsOnDisk(stage);
    const bool hostRoutes = onDisk && device == placement.host;
    if (hostRoutes) draft.add(guessOfRoute(graph, experts), device, false, Task::Disk::Guesses);
    draft.add(nodes.first(index), device, false, hostRoutes ? Task::Disk::Routes : Task::Disk::None);
    draft.add(meanwhile, device);
    if (onDisk) {
        draft.add({&experts, 1}, placement.host, true, Task::Disk::Computes);
    } else if (placement.lends(stage)) {
        Node sum{op::Add{}, {}, experts.output, stage, experts.everyRow};
        for (const int sharer : {placement.host, device}) {
            Node half = experts;
            half.output = sum.inputs.emplace_back(graph.addTensor(experts.output.width, stage));
            draft.add({&half, 1}, sharer, true);
        }
        afterwards.insert(afterwards.begin(), sum);
    } else {
        draft.add({&experts, 1}, placement.host);
    }
    draft.add(afterwards, device);
}

}  // namespace

Schedule::Schedule(Graph graph, const Placement& placement)
    : graph_(std::move(graph)), host_(placement.host), streamedStages_(placement.streamedStages) {
    Draft draft;
    for (int stage = 0; stage < graph_.stageCount(); ++stage) {
        if (placement.slotsOfStage.contains(stage) ||
            (placement.leavesExpertsOnDisk(stage) && expertsNodeOf(graph_, stage) != nullptr)) {
            addLayerAroundExperts(draft, graph_, placement, stage);
        } else {
            draft.add(graph_.nodesOf(stage), placement.deviceOfStage[stage]);
        }
    }
    graph_.replaceNodes(std::move(draft.nodes));

    size_t first = 0;
    for (const Draft::Cut& cut : draft.cuts) {
        const auto nodes = std::span(graph_.nodes()).subspan(first, cut.end - first);
        const int rows = nodes[0].stage == graph_.headStage() ? ArenaLayout::kHeadRows : placement.span;
        tasks_.push_back({cut.device, {&graph_, nodes, rows, cut.leased}, cut.disk});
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
    for (const Task& task : tasks_) {
        if (task.device != device) continue;
        for (const Node& node : task.segment.nodes) {
            for (const WeightId id : weightsOf(node.operation)) ids.insert(id);
        }
        if (!task.segment.leased || (device == host_ && task.disk == Task::Disk::None)) continue;
        const auto& experts = std::get<op::Experts>(task.segment.nodes[0].operation);
        for (const ScaledMatrix& matrix : {experts.gate, experts.up, experts.down}) ids.erase(matrix.weight);
    }
    for (const int stage : streamedStages_) {
        for (const WeightId id : streamableWeightsOf(graph_, stage)) ids.erase(id);
    }
    return {ids.begin(), ids.end()};
}

}  // namespace dray
