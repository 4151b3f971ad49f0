#pragma once

#include <filesystem>
#include <functional>

#include "app/chat/local_prompter.h"
#include "app/chat/vision.h"
#include "app/settings/model_settings.h"
#include "inference/platform/machine.h"
#include "inference/runtime/model.h"

namespace dray::app {

// A model's headers, to plan with again and again.
struct ModelOutline {
    ModelSummary summary;
    std::function<Plan(const Machine&, const PlanSettings&)> plan;
};

Machine surveyThisMachine(const Control& control);
// Both take the projector that the library pairs with the model, or that the user chose there.
ModelOutline outlineModel(const std::filesystem::path& path);
Vision visionOfModel(const std::filesystem::path& path);

// What plans are made from. They block, throw Error, and may run on any thread.
struct Planning {
    std::function<Machine(const Control&)> survey = surveyThisMachine;
    std::function<ModelOutline(const std::filesystem::path&)> outline = outlineModel;
    std::function<Vision(const std::filesystem::path&)> vision = visionOfModel;
    std::function<std::shared_ptr<const Prompter>(const std::filesystem::path&)> prompter = readPrompter;
};

// The machine as it will be once the model that has the plan `loaded` is unloaded.
Machine surveyWithout(const Planning& planning, const Plan& loaded, const Control& control);

// The settings as the planner takes them. A context is cut to what the model was trained for, because a default serves
// models of every length. Throws Fault::BadRequest if a chosen GPU is not in `machine`.
PlanSettings wishesFor(const ModelSettings& settings, const ModelSummary& model, const Machine& machine);

// The same, for loading. It looks at the model and the machine only if the settings need that.
LoadSettings loadSettingsFor(const Planning& planning, const std::filesystem::path& path, const ModelSettings& settings,
                             const Control& control);

}  // namespace dray::app
