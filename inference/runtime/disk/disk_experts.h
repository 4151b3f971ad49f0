#pragma once

#include <map>
#include <vector>

#include "inference/memory/expert_shelf.h"
#include "inference/memory/placement.h"
#include "inference/runtime/disk/weight_reader.h"
#include "inference/runtime/lane.h"

namespace dray {

// Computes routed experts that are on disk, a layer at a time: it reads those that the shelf lacks, and meanwhile works
// on those that are there. The sums are those that all of them in RAM would give.
class DiskExperts {
public:
    DiskExperts(const Graph& graph, const Placement& placement, Lane& host, WeightReader& reader);
    ~DiskExperts() { endLayer(); }

    // Each of these takes the node that makes or reads a route. It has rows to compute. The first two are
    // optional, and only start reads.
    void guess(const Node& route, const Batch& batch);
    void request(const Node& experts, const Batch& batch);
    void run(const Node& experts, const Program& program, Batch batch);
    // Also after an error.
    void endLayer();

    // For any thread. The shelf takes at most so much more, or gives so much back, within the plan.
    void allowGrowth(int64_t bytes);
    uint64_t heldBytes() const { return shelf_.heldBytes(); }
    void addTo(DiskUse& use) const;

private:
    struct Layer {
        ExpertSet experts;
        int number;  // on the shelf
    };
    // An expert that this layer's pass wants.
    struct Loan {
        int expert;
        Buffer* buffer = nullptr;      // pinned; null before it is asked for, and once it is given back
        WeightReader::Ticket arrival;  // null if the shelf had it
    };

    std::vector<int> likeliestFirst(std::span<const int> votes, const Node& route, int row) const;
    bool startReading(Loan& loan, WeightReader::Urgency urgency);
    void giveBack(Loan& loan);
    void readAhead();
    void makeRoomForNext();
    size_t loansAhead() const;
    bool isThere(const Loan& loan) const;
    LeasedExpert await(const Loan& loan, const std::stop_token& stop);
    void runInOrder(const Program& program, Batch batch);
    void runAsTheyCome(const Node& experts, const Program& program, Batch batch);

    const Graph& graph_;
    Lane& host_;
    WeightReader& reader_;
    uint64_t plannedBytes_;
    uint64_t leastBytes_ = 0;
    ExpertShelf shelf_;
    std::map<int, Layer> layers_;  // by stage
    DiskUse use_;

    const Layer* layer_ = nullptr;
    std::vector<Loan> guesses_;  // once the route is known, the wrong ones
    std::vector<Loan> loans_;    // by their experts' numbers
    size_t computed_ = 0;        // the loans before this one
    size_t asked_ = 0;           // likewise
};

}  // namespace dray
