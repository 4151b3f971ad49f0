#pragma once

#include <string>

#include "inference/memory/fit.h"

namespace dray {

// Whether other programs hold more of a GPU than a desktop does.
bool isCrowded(const Device& device);

// A fit, in words for the user. They name no flag, since the window shows them too.
struct Explanation {
    // Empty if there is none.
    std::string gpuObstacle() const;
    std::string ramObstacle() const;

    void addDiskNote(Plan& plan) const;
    void addNotes(Plan& plan, int usualContext) const;
    // `idle` is the plan if no other program used the GPUs.
    void addCrowding(Plan& plan, const Plan& idle) const;

    Sizes& sizes;
    const Fit& fit;
    const Machine& machine;
    const PlanSettings& settings;
};

}  // namespace dray
