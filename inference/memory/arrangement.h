#pragma once

#include <vector>

#include "inference/memory/sizes.h"

namespace dray {

// What an arrangement must keep to.
struct Terms {
    std::vector<int64_t> budgets;  // by device
    std::optional<int> gpuLayers;
    int cpuExperts = 0;
    int context = 0;
    int longestSpan = 0;
    bool onDisk = false;  // the host keeps as few weights as it can
};

// The stages on their devices, at one context, before any routed expert is given room.
class Arrangement {
public:
    // With `leases`, a layer goes on a GPU even if its routed experts do not.
    Arrangement(Sizes& sizes, Terms terms, std::vector<int> gpus, bool leases);

    // Every layer that may be on a GPU is, and so is the head, within their budgets.
    bool complete() const { return complete_; }
    // The settings put more on a GPU than it holds.
    bool overfull() const { return overfull_; }
    // Nothing is on a GPU.
    bool idle() const;
    Placement placement(int64_t ramShortfall) const;

private:
    int chooseSpan() const;
    int64_t roomOn(int gpu, bool head) const;
    int64_t neededFor(int gpu, int stage) const;
    void fitLayers(bool head);
    void forceLayers();
    void seatEmbedding();
    int64_t spareOn(int gpu) const;

    Sizes* sizes_;
    Terms terms_;
    std::vector<int> gpus_;
    bool leases_;
    int firstStage_;  // that may be on a GPU
    int span_;
    std::vector<int> deviceOfStage_;
    bool complete_ = false;
    bool overfull_ = false;
};

}  // namespace dray
