#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "inference/core/control.h"
#include "inference/memory/sweep_layout.h"
#include "inference/runtime/lane.h"

namespace dray {

// Carries out a SweepLayout.
class Sweep {
public:
    using Fill = std::function<void(Value input, int row, std::span<float> values)>;
    // Told how many more rows have passed a stage, of the rows times Graph::headStage().
    using ProgressSink = std::function<void(int rows)>;

    // It reserves all the memory that it needs, and reads the weights. The graph must outlive it.
    Sweep(const Graph& graph, int mostRows, std::unique_ptr<Backend> backend, const Control& control);

    // Appends the head's rows to `results`. However it ends, it leaves nothing queued.
    void run(int rows, const Fill& fill, std::vector<float>& results, const std::stop_token& stop,
             const ProgressSink& onProgress);

private:
    void runSpan(int stage, const Batch& batch, const Fill& fill);
    void runHead(int rows, std::vector<float>& results, const std::stop_token& stop);
    Place placeInStore(const SweepLayout::Carried& carried, int row) const;

    SweepLayout layout_;
    // What reads are aimed at outlives the backend, and it its programs and buffers.
    std::vector<float> hostRows_;
    Lane lane_;
    std::vector<std::unique_ptr<Buffer>> stores_;
    std::vector<CacheBinding> caches_;
    std::vector<std::unique_ptr<Program>> programs_;  // by stage
};

}  // namespace dray
