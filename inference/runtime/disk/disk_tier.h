#pragma once

#include <functional>
#include <thread>

#include "inference/memory/schedule.h"
#include "inference/runtime/disk/disk_experts.h"
#include "inference/runtime/disk/stage_stream.h"

namespace dray {

// The executor's side of what a placement leaves on disk. A thread of its own watches the system's memory.
class DiskTier {
public:
    // Like `spareRam`. It is called on that thread.
    using Gauge = std::function<int64_t()>;

    DiskTier(const Graph& graph, const Placement& placement, Lane& host, const Gauge& gauge);

    // In the place of queueing one of the host's tasks.
    void run(const Task& task, const Program& program, const Batch& batch);
    void beginStage(int stage, const std::stop_token& stop) { stream_.begin(stage, stop); }
    void endStage(int stage) { stream_.end(stage); }
    void forgetPass();

    DiskUse use() const;
    uint64_t cachedBytes() const { return experts_.heldBytes(); }

private:
    void watchMemory(const std::stop_token& stop, const Gauge& gauge);

    const Graph& graph_;
    Lane& host_;
    WeightReader reader_;
    DiskExperts experts_;
    StageStream stream_;
    std::jthread watcher_;  // last, so that it ends first
};

}  // namespace dray
