#pragma once

#include <deque>
#include <map>
#include <vector>

#include "inference/memory/placement.h"
#include "inference/runtime/disk/weight_reader.h"
#include "inference/runtime/lane.h"

namespace dray {

// Brings the matrices of streamed stages from disk, round and round, a little ahead of their use.
class StageStream {
public:
    StageStream(const Graph& graph, const Placement& placement, Lane& host, WeightReader& reader);
    ~StageStream() { restart(); }

    // Between these two, the stage's matrices are among the host's weights. They ignore stages that are not streamed.
    void begin(int stage, const std::stop_token& stop);
    void end(int stage);
    // After an error.
    void restart();

    int64_t bytesUsed() const { return bytesUsed_; }

private:
    using Spares = std::multimap<uint64_t, std::unique_ptr<Buffer>>;  // by size
    struct Delivery {
        int stage;
        WeightReader::Ticket arrival;
    };

    void order(int stage, Spares spares);
    Spares takeBack();
    int after(int stage) const;

    const Graph& graph_;
    Lane& host_;
    WeightReader& reader_;
    std::map<int, std::vector<WeightId>> weights_;  // by stage
    std::deque<Delivery> deliveries_;
    int64_t bytesUsed_ = 0;
};

}  // namespace dray
