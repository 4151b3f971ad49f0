#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/reports/describe.h"
#include "app/settings/folders.h"
#include "inference/runtime/survey.h"

namespace dray::cli {
namespace {

Json withRates(Json device, const Rates& rates) {
    if (!rates.measured) return device;
    device["bytes_per_second"] = rates.bytesPerSecond;
    device["macs_per_second"] = rates.macsPerSecond;
    return device;
}

Json jsonOfCpu(const Machine& machine) {
    return withRates({{"id", "cpu"},
                      {"name", machine.cpuName},
                      {"bytes", machine.totalRam},
                      {"free_bytes", machine.availableRam},
                      {"cores", machine.cores},
                      {"kernels", nameOf(machine.instructionSet)}},
                     machine.cpuRates);
}

Json jsonOf(const Gpu& gpu) {
    return withRates({{"id", gpu.id},
                      {"name", gpu.name},
                      {"bytes", gpu.totalBytes},
                      {"free_bytes", gpu.freeBytes},
                      {"uuid", gpu.uuid},
                      {"kind", app::nameOf(gpu.kind)},
                      {"driver", gpu.driver},
                      {"kernels", gpu.kernels},
                      {"problem", gpu.problem},
                      {"caveat", gpu.caveat}},
                     gpu.rates);
}

Json jsonOf(const KernelCheck& check) {
    return {{"kernels", check.kernels}, {"subject", check.subject}, {"error", check.error}, {"failure", check.failure}};
}

std::string describeChecks(const DeviceCheck& device) {
    std::vector<std::vector<std::string>> rows{
        {device.gpu.id + " kernels", "checked on", "result", "of the allowed error"}};
    for (const KernelCheck& check : device.checks) {
        rows.push_back({check.kernels, check.subject, check.failure.empty() ? "right" : "WRONG: " + check.failure,
                        fmt::format("{:.0f}%", 100 * check.error)});
    }
    return device.checks.empty() ? "" : '\n' + app::describeTable(rows, 3);
}

void print(const Machine& machine, const std::vector<DeviceCheck>& checked, bool json) {
    if (!json) {
        printResult(app::describeMachine(machine));
        for (const DeviceCheck& device : checked) printResult(describeChecks(device));
        return;
    }
    Json devices = Json::array({jsonOfCpu(machine)});
    for (const Gpu& gpu : machine.gpus) {
        devices.push_back(jsonOf(gpu));
        for (const DeviceCheck& device : checked) {
            if (device.gpu.id != gpu.id) continue;
            for (const KernelCheck& check : device.checks) devices.back()["checks"].push_back(jsonOf(check));
        }
    }
    printJson(devices);
}

}  // namespace

void devicesCommand(const Arguments& arguments) {
    if (!arguments.checksDevices) return print(surveyMachine({}, {}), {}, arguments.json);

    const Interruptible work;
    const Control control{work.token(), showProgress};
    const std::filesystem::path store = app::measurementsFile();
    const std::vector<DeviceCheck> checked = checkDevices(store, arguments.load.plan.devices, control);
    Machine machine = surveyMachine(store, arguments.load.plan.devices, control);
    for (const DeviceCheck& device : checked) {
        std::ranges::replace_if(machine.gpus, [&](const Gpu& gpu) { return gpu.id == device.gpu.id; }, device.gpu);
    }
    print(machine, checked, arguments.json);
    if (checked.empty()) printMessage("Note: no GPU was checked. A software one is checked only if --device names it.");
    for (const DeviceCheck& device : checked) {
        if (!device.gpu.problem.empty()) fail(Fault::Unsupported, "{}: {}", device.gpu.id, device.gpu.problem);
    }
}

}  // namespace dray::cli
