#pragma once

#include <functional>
#include <memory>

#include "inference/memory/planner.h"
#include "inference/runtime/executor.h"

namespace dray {

struct LoadSettings;

// This machine, as far as the settings need it.
Hardware surveyHardware(const LoadSettings& settings, const Control& control);

using Replan = std::function<Planned(const Hardware& hardware, const PlanSettings& settings)>;

struct Loaded {
    Plan plan;
    std::unique_ptr<Executor> executor;
};

// Carries out the plan. If a device refuses memory, it plans again with less, and the plan's notes say so.
Loaded loadWithFallback(const Graph& graph, Planned planned, Hardware hardware, PlanSettings settings,
                        const Replan& replan, const Control& control);

}  // namespace dray
