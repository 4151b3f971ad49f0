#pragma once

#include <array>
#include <future>
#include <map>
#include <vector>

#include "inference/core/control.h"
#include "inference/memory/expert_cache.h"
#include "inference/memory/schedule.h"
#include "inference/platform/thread_pool.h"
#include "inference/runtime/expert_use.h"
#include "inference/runtime/lane.h"

namespace dray {

// Shares the experts that are in RAM between the processor and one GPU. The GPU computes those that are in its slots,
// and for a long prompt, those that are worth sending.
class ExpertLender {
public:
    // It reserves the slots.
    ExpertLender(const Graph& graph, const Placement& placement, int device, Lane& gpu, Lane& host, ExpertUse& use);

    // Once the host has its weights.
    void fillSlots(const Control& control);
    // Both halves of a layer's experts. The host has the inputs.
    void run(const Node& node, const Program& onGpu, const Program& onHost, Batch batch);
    // After a whole pass, with nothing queued. Experts that it moves arrive during the next pass, and serve from the
    // one after, however soon they are there.
    void endPass(int tokens);
    // A pass that broke off leaves no trace.
    void forgetPass();

private:
    struct Layer {
        ExpertSet experts;
        int number;  // in the cache
        int64_t slotsPerBuffer;
        std::vector<std::unique_ptr<Buffer>> buffers;
        std::vector<int> choices;  // in this pass, by expert
        int tokens = 0;

        Place slot(int64_t index) const;
    };
    struct Group {
        std::unique_ptr<Buffer> buffer;
        Lane::Mark lastUse;
    };

    size_t countWorthStreaming(const Layer& layer, std::span<const int> busiestFirst) const;
    void stream(const Layer& layer, std::span<const int> experts, const Program& program, Batch batch);
    void upload(const Layer& layer, int expert, size_t matrix, Place slot) const;
    void upload(const ExpertCache::Move& move) const;
    LeasedExpert inRam(const Layer& layer, int expert) const;

    Lane& gpu_;
    Lane& host_;
    Rates gpuRates_;
    Rates cpuRates_;
    ExpertUse& use_;
    ExpertCache cache_;
    std::vector<Layer> layers_;
    std::map<int, int> layerOfStage_;
    uint64_t groupBytes_ = 0;
    std::array<Group, Placement::kStreamGroups> groups_;
    size_t nextGroup_ = 0;
    ThreadPool uploaders_{2};  // one thread's copying does not fill a fast link
    std::vector<ExpertCache::Move> moves_;
    std::future<void> moving_;  // last, so that it ends first
};

}  // namespace dray
