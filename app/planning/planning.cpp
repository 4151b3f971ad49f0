#include "app/planning/planning.h"

#include <algorithm>

#include "app/library/hub_access.h"
#include "app/library/projectors.h"
#include "app/settings/folders.h"
#include "inference/runtime/model_planner.h"
#include "inference/runtime/survey.h"

namespace dray::app {
namespace {

template <typename Value>
std::optional<Value> unlessAutomatic(int64_t value) {
    return value == kAutomatic ? std::nullopt : std::optional(static_cast<Value>(value));
}

std::filesystem::path chosenProjector(const std::filesystem::path& model) {
    return projectorFor(model, settingsOrDefaults());
}

}  // namespace

Machine surveyThisMachine(const Control& control) { return surveyMachine(measurementsFile(), {}, control); }

ModelOutline outlineModel(const std::filesystem::path& path) {
    const auto planner = std::make_shared<const ModelPlanner>(path, LoadSettings{.projector = chosenProjector(path)});
    return {planner->summary(),
            [planner](const Machine& machine, const PlanSettings& wishes) { return planner->plan(machine, wishes); }};
}

Vision visionOfModel(const std::filesystem::path& path) {
    const std::filesystem::path projector = chosenProjector(path);
    if (projector.empty() && !(std::filesystem::is_directory(path) && inspectModel(path).vision)) return {};
    try {
        return Vision::through(Sight::open(projector.empty() ? path : projector), projector);
    } catch (const Error& error) {
        return {projector, fmt::format("The model cannot see pictures. {}", error.what())};
    }
}

Machine surveyWithout(const Planning& planning, const Plan& loaded, const Control& control) {
    return afterUnloading(planning.survey(control), loaded);
}

PlanSettings wishesFor(const ModelSettings& settings, const ModelSummary& model, const Machine& machine) {
    PlanSettings wishes{.context = unlessAutomatic<int>(settings[Knob::Context]),
                        .threads = unlessAutomatic<int>(settings[Knob::Threads]),
                        .memoryLimit = unlessAutomatic<uint64_t>(settings[Knob::MemoryLimit]),
                        .cacheType = unlessAutomatic<CacheType>(settings[Knob::CacheType]).value_or(CacheType::F16)};
    if (model.context > 0 && wishes.context > model.context) wishes.context = static_cast<int>(model.context);
    if (!settings.cpuOnly()) {
        wishes.gpuLayers = unlessAutomatic<int>(settings[Knob::GpuLayers]);
        wishes.cpuExperts = unlessAutomatic<int>(settings[Knob::CpuExperts]);
    }
    for (const ChosenDevice& device : settings.chosenDevices()) {
        if (device.id != kCpuDevice && std::ranges::count(machine.gpus, device.id, &Gpu::uuid) == 0) {
            fail(Fault::BadRequest,
                 "The chosen GPU, {}, is gone. Check the card and its driver, or choose another device.", device.name);
        }
        wishes.devices.push_back(device.id);
    }
    return wishes;
}

LoadSettings loadSettingsFor(const Planning& planning, const std::filesystem::path& path, const ModelSettings& settings,
                             const Control& control) {
    const ModelSummary model = settings[Knob::Context] == kAutomatic ? ModelSummary() : planning.outline(path).summary;
    const Machine machine = settings.devices && !settings.cpuOnly() ? planning.survey(control) : Machine();
    return {.plan = wishesFor(settings, model, machine),
            .measurements = measurementsFile(),
            .projector = chosenProjector(path)};
}

}  // namespace dray::app
