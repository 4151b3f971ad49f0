#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/reports/describe.h"
#include "inference/runtime/model_planner.h"
#include "inference/runtime/survey.h"

namespace dray::cli {
namespace {

Machine machineFor(const Arguments& arguments, const LoadSettings& settings) {
    const Interruptible work;
    const std::vector<std::string> noDriver{"cpu"};
    Machine machine =
        surveyMachine(settings.measurements, arguments.imaginedGpus.empty() ? settings.plan.devices : noDriver,
                      {work.token(), showProgress});
    for (const uint64_t bytes : arguments.imaginedGpus) {
        machine.gpus.push_back(imaginedGpu(static_cast<int>(machine.gpus.size()), bytes));
    }
    return machine;
}

}  // namespace

void planCommand(const Arguments& arguments) {
    LoadSettings settings = loadSettingsFor(arguments);
    const std::filesystem::path model = locateModel(arguments, app::resolveRunnableModel);
    chooseProjector(settings, model);
    const ModelPlanner planner(model, settings);
    const Machine machine = machineFor(arguments, settings);
    if (arguments.verbose) printMessage(app::describeMachine(machine));
    const Plan plan = planner.plan(machine, settings.plan);
    if (!arguments.json) return printResult(app::describePlan(plan));

    if (!plan.obstacle.empty()) printMessage("Note: " + plan.obstacle);
    printNotes(plan);
    Json gpuBytes = Json::array();
    for (const GpuPlan& gpu : plan.gpus) gpuBytes.push_back(gpu.bytes);
    printJson({{"fits", plan.fits},
               {"context", plan.context},
               {"kv_bytes", plan.cacheBytes},
               {"gpu_bytes", gpuBytes},
               {"ram_bytes", plan.ramBytes},
               {"disk_bytes", plan.diskBytes},
               {"generated_per_second", plan.generatedPerSecond},
               {"layers", plan.layers},
               {"gpu_layers", plan.gpuLayers},
               {"obstacle", plan.obstacle},
               {"notes", plan.notes}});
}

}  // namespace dray::cli
