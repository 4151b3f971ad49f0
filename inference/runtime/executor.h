#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "inference/core/control.h"
#include "inference/memory/schedule.h"
#include "inference/memory/sequence_state.h"
#include "inference/platform/pages.h"
#include "inference/runtime/disk/disk_tier.h"
#include "inference/runtime/expert_lender.h"
#include "inference/runtime/lane.h"

namespace dray {

// A device that refused memory while a model was loading.
struct Shortage : Error {
    Shortage(const Error& error, int index) : Error(error), device(index) {}
    int device;
};

// Carries out a placement: it puts the weights on their devices, and runs the graph task by task, moving values
// between devices where the tasks do.
class Executor {
public:
    // Tokens that go through the layers together.
    struct Span {
        std::span<const Token> tokens;
        int firstSlot = 0;
        int wanted = 0;                      // how many of them, at the end, need logits
        std::span<const TokenPlace> places;  // if there are none, their positions are their slots
        bool isPicture = false;              // all of one, whose rows may see one another
    };
    using LogitsSink = std::function<void(std::span<const float> logits)>;
    using StageSink = std::function<void(int stagesDone)>;

    // It reserves all the memory that it needs, the first state's included, or throws Shortage. Room for
    // what comes from disk is taken as it comes.
    Executor(Graph graph, Placement placement, Backends backends, const Control& control,
             const DiskTier::Gauge& gauge = spareRam);

    const Graph& graph() const { return schedule_.graph(); }
    const ExpertUse& expertUse() const { return expertUse_; }
    const DiskTier* disk() const { return disk_ ? &*disk_ : nullptr; }
    SequenceState newState();

    // The logits last until the next ones are computed. However it ends, it leaves nothing queued.
    void run(const Span& span, SequenceState& state, const std::stop_token& stop, const LogitsSink& onLogits,
             const StageSink& onStage);

private:
    // Rows of a tensor on their way between devices.
    struct Parcel {
        Pages space;
        std::span<const std::byte> rows;
        Lane::Mark ready;
    };

    void reserve(Backends backends);
    void uploadWeights(const Control& control);
    void compile();
    CacheLayout layoutOf(const Cache& cache) const;

    void writeInputs(const Span& span);
    void runTrunk(const Span& span, const Batch& batch, const StageSink& onStage);
    void runHead(Batch batch, const LogitsSink& onLogits);
    void placePictureRows(const Span& span, const Task& embedding);
    void send(const Task& task, const Batch& batch);
    void receive(const Task& task, const Batch& batch);
    void abandon() noexcept;

    Placement placement_;
    Schedule schedule_;
    // What reads are aimed at outlives the backends, and they their programs and buffers.
    std::vector<Parcel> parcels_;
    Pages logits_;
    std::deque<Lane> lanes_;
    std::vector<std::unique_ptr<Program>> programs_;  // by task
    ExpertUse expertUse_;
    std::map<int, ExpertLender> lenders_;  // by GPU
    std::optional<DiskTier> disk_;
    std::optional<SequenceState> reserved_;
    std::vector<float> inputRows_;
    std::vector<Token> tokens_;  // with a token of the vocabulary for each row of a picture
};

}  // namespace dray
