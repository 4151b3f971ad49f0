#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/describe.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"

namespace dray::cli {

void planCommand(const Arguments& arguments) {
    const LoadSettings settings = loadSettingsFor(arguments);
    const Plan plan = planModel(locateModel(arguments, app::resolveRunnableModel), settings);
    if (!arguments.json) return printResult(describePlan(plan));
    if (!plan.fits) printMessage("Note: " + plan.obstacle);
    std::vector<uint64_t> gpuBytes;
    for (const GpuPlan& gpu : plan.gpus) gpuBytes.push_back(gpu.bytes);
    printJson({{"fits", plan.fits},
               {"context", plan.context},
               {"kv_bytes", plan.cacheBytes},
               {"gpu_bytes", gpuBytes},
               {"ram_bytes", plan.ramBytes},
               {"disk_bytes", plan.diskBytes},
               {"generated_per_second", plan.generatedPerSecond}});
}

}  // namespace dray::cli
