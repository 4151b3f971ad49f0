#include "inference/runtime/model.h"

#include <chrono>

#include "inference/backends/backends.h"
#include "inference/formats/model_source.h"
#include "inference/runtime/executor.h"
#include "inference/runtime/model_planner.h"
#include "inference/text/text_model.h"

namespace dray {

Plan planModel(const std::filesystem::path& path, const LoadSettings& settings) {
    return ModelPlanner(path, settings).plan(probeMachine(), settings.plan);
}

Model::Model() = default;
Model::~Model() = default;

int Model::vocabularySize() const { return executor_->graph().logits().width; }

std::shared_ptr<const Model> Model::load(const std::filesystem::path& path, const LoadSettings& settings,
                                         const Control& control) {
    const auto start = std::chrono::steady_clock::now();
    std::shared_ptr<Model> model(new Model);
    Planned planned;
    // The headers of a large vocabulary are worth freeing before the weights come in.
    const ModelPlanner planner = [&] {
        const ModelSource source = ModelPlanner::open(path, settings);
        control.throwIfStopped();
        ModelPlanner described(source);
        planned = described.planFor({probeMachine(), makeBackend}, settings.plan);
        if (!planned.plan.obstacle.empty()) throw Error(Fault::OutOfMemory, planned.plan.obstacle);
        model->text_ = std::make_unique<TextModel>(source, settings.chatTemplate);
        return described;
    }();
    control.throwIfStopped();

    model->summary_ = planner.summary();
    model->plan_ = planned.plan;
    model->executor_ =
        std::make_unique<Executor>(planner.graph_, planned.placement, std::move(planned.backends), control);
    model->loadSeconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return model;
}

}  // namespace dray
