#include "inference/runtime/disk/disk_tier.h"

namespace dray {

DiskTier::DiskTier(const Graph& graph, const Placement& placement, Lane& host, const Gauge& gauge)
    : graph_(graph),
      host_(host),
      reader_(host.backend()),
      experts_(graph, placement, host, reader_),
      stream_(graph, placement, host, reader_) {
    if (placement.shelfBytes > 0) watcher_ = std::jthread(std::bind_front(&DiskTier::watchMemory, this), gauge);
}

void DiskTier::watchMemory(const std::stop_token& stop, const Gauge& gauge) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!stop.stop_requested()) {
        experts_.allowGrowth(gauge());
        never.wait_for(lock, stop, std::chrono::milliseconds(500), [] { return false; });
    }
}

void DiskTier::run(const Task& task, const Program& program, const Batch& batch) {
    const Node& experts = *expertsNodeOf(graph_, task.stage());
    const bool hasRows = batch.firstRowOf(experts) < batch.rows();
    if (task.disk != Task::Disk::Computes) host_.queue().enqueue(program, batch);
    if (!hasRows) return;
    switch (task.disk) {
        case Task::Disk::Guesses: return experts_.guess(task.segment.nodes.back(), batch);
        case Task::Disk::Routes: return experts_.request(experts, batch);
        case Task::Disk::Computes: return experts_.run(experts, program, batch);
        case Task::Disk::None: return;
    }
}

void DiskTier::forgetPass() {
    experts_.endLayer();
    stream_.restart();
}

DiskUse DiskTier::use() const {
    DiskUse use = reader_.use();
    use.bytesMissed += stream_.bytesUsed();
    experts_.addTo(use);
    return use;
}

}  // namespace dray
