#pragma once

#include <vector>

#include "inference/memory/placement.h"

namespace dray {

// A tensor on its way from one device to others.
struct Transfer {
    int tensor;
    int source;
    int parcel;  // where it waits in RAM, unless it lies there already
};

struct Task {
    // Its part in a layer whose routed experts are on disk.
    enum class Disk {
        None,
        Guesses,   // its last node is a route from the layer's input, which foretells the true one
        Routes,    // once it has run, the true one is known
        Computes,  // it is those experts, leased
    };

    int device;
    Segment segment;
    Disk disk = Disk::None;
    std::vector<Transfer> imports;  // before it runs
    std::vector<Transfer> exports;  // after

    int stage() const { return segment.nodes.front().stage; }
};

// What a placement means, to the planner that counts it and the executor that carries it out: the graph cut into
// segments, and the tensors that pass between devices. Experts that the host shares with a GPU are two leased tasks,
// the host's and then the GPU's, whose outputs are added.
class Schedule {
public:
    Schedule(Graph graph, const Placement& placement);
    Schedule(const Schedule&) = delete;  // its segments point into it

    const Graph& graph() const { return graph_; }
    const std::vector<Task>& tasks() const { return tasks_; }
    std::vector<Segment> segmentsOn(int device) const;
    std::vector<WeightId> weightsOn(int device) const;  // for good
    const std::vector<uint64_t>& parcelBytes() const { return parcelBytes_; }

private:
    void addTransfers(int span);

    Graph graph_;
    int host_;
    std::set<int> streamedStages_;
    std::vector<Task> tasks_;
    std::vector<uint64_t> parcelBytes_;
};

}  // namespace dray
