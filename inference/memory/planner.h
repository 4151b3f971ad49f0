#pragma once

#include "inference/memory/devices.h"

namespace dray {

struct SweepLayout;

struct Planned {
    Plan plan;
    Placement placement;
    Backends backends;
    std::vector<std::string> ids;  // of the backends
};

// A pure function: it reads and allocates nothing. Throws Fault::BadRequest if a setting makes no sense.
Planned makePlan(const Graph& graph, int64_t trainedContext, const Hardware& hardware, const PlanSettings& settings,
                 const SweepLayout* encoder = nullptr);

// The machine as it will be once the model that has this plan is unloaded.
Machine afterUnloading(Machine machine, const Plan& loaded);

}  // namespace dray
