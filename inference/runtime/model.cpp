#include "inference/runtime/model.h"

#include <chrono>

#include "inference/backends/backends.h"
#include "inference/formats/model_source.h"
#include "inference/runtime/loading.h"
#include "inference/runtime/model_planner.h"
#include "inference/runtime/survey.h"
#include "inference/text/text_model.h"

namespace dray {
namespace {

// Whoever wants no layer on a GPU is spared its driver.
Machine survey(const LoadSettings& settings, const Control& control) {
    const PlanSettings& wishes = settings.plan;
    const bool cpuAlone = wishes.devices.empty() && wishes.gpuLayers == 0;
    return surveyMachine(settings.measurements, cpuAlone ? std::vector<std::string>{"cpu"} : wishes.devices, control);
}

}  // namespace

Plan planModel(const std::filesystem::path& path, const LoadSettings& settings) {
    const ModelPlanner planner(path, settings);
    return planner.plan(survey(settings, {}), settings.plan);
}

Model::Model() = default;
Model::~Model() = default;

int Model::vocabularySize() const { return executor_->graph().logits().width; }

ExpertUse Model::expertUse() const { return executor_->expertUse(); }

std::shared_ptr<const Model> Model::load(const std::filesystem::path& path, const LoadSettings& settings,
                                         const Control& control) {
    return loadOn([&] { return Hardware{survey(settings, control), makeBackend}; }, path, settings, control);
}

std::shared_ptr<const Model> Model::loadOn(const std::function<Hardware()>& findHardware,
                                           const std::filesystem::path& path, const LoadSettings& settings,
                                           const Control& control) {
    const auto start = std::chrono::steady_clock::now();
    std::shared_ptr<Model> model(new Model);
    std::optional source = ModelPlanner::open(path, settings);
    control.throwIfStopped();
    const ModelPlanner planner(*source);
    const Hardware hardware = findHardware();
    Planned planned = planner.planFor(hardware, settings.plan);
    if (!planned.plan.obstacle.empty()) throw Error(Fault::OutOfMemory, planned.plan.obstacle);
    model->text_ = std::make_unique<TextModel>(*source, settings.chatTemplate);
    source.reset();  // the headers of a large vocabulary are worth freeing before the weights come in
    control.throwIfStopped();

    Loaded loaded = loadWithFallback(planner.graph_, std::move(planned), hardware, settings.plan,
                                     std::bind_front(&ModelPlanner::planFor, &planner), control);
    model->summary_ = planner.summary();
    model->plan_ = std::move(loaded.plan);
    model->executor_ = std::move(loaded.executor);
    model->loadSeconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return model;
}

}  // namespace dray
