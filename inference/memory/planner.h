#pragma once

#include <functional>

#include "inference/memory/placement.h"
#include "inference/platform/machine.h"

namespace dray {

// What there is to plan for.
struct Hardware {
    Machine machine;
    // Given "cpu", "reference" or a GPU's id. A new backend holds no memory.
    std::function<std::unique_ptr<Backend>(const std::string& device, const Machine& machine, int threads)> makeBackend;
};

struct Planned {
    Plan plan;
    Placement placement;
    Backends backends;
};

// A pure function: it reads and allocates nothing. Throws Fault::BadRequest if a setting makes no sense.
Planned makePlan(const Graph& graph, int64_t trainedContext, const Hardware& hardware, const PlanSettings& settings);

// The machine as it will be once the model that has this plan is unloaded.
Machine afterUnloading(Machine machine, const Plan& loaded);

}  // namespace dray
