#include "inference/runtime/model.h"

#include <chrono>

#include "inference/formats/model_source.h"
#include "inference/runtime/encoder.h"
#include "inference/runtime/loading.h"
#include "inference/runtime/model_planner.h"
#include "inference/text/text_model.h"
#include "inference/vision/description.h"

namespace dray {
namespace {

// Reports one part of the loading as a share of it all.
Control partOfLoading(const Control& control, int64_t before, int64_t after) {
    return {control.stop, [=](const Progress& progress) {
                control.report({progress.phase, before + progress.done, before + progress.total + after});
            }};
}

std::string identityOf(const ModelSource& source, const LoadSettings& settings) {
    std::vector<std::filesystem::path> files = filesOf(source);
    if (settings.sees && !settings.projector.empty()) files.push_back(settings.projector);
    std::string identity;
    for (const std::filesystem::path& file : files) {
        std::error_code gone;
        identity += fmt::format("{:?} {} {}\n", file.filename().string(), std::filesystem::file_size(file, gone),
                                std::filesystem::last_write_time(file, gone).time_since_epoch().count());
    }
    for (const auto& [key, value] : settings.overrides) identity += fmt::format("{:?} {:?}\n", key, value);
    return identity;
}

}  // namespace

Plan planModel(const std::filesystem::path& path, const LoadSettings& settings) {
    const ModelPlanner planner(path, settings);
    return planner.plan(surveyHardware(settings, {}).machine, settings.plan);
}

Model::Model() = default;
Model::~Model() = default;

int Model::vocabularySize() const { return executor_->graph().logits().width; }

ExpertUse Model::expertUse() const { return executor_->expertUse(); }

DiskUse Model::diskUse() const { return executor_->disk() != nullptr ? executor_->disk()->use() : DiskUse(); }

std::shared_ptr<const Model> Model::load(const std::filesystem::path& path, const LoadSettings& settings,
                                         const Control& control) {
    return loadOn([&] { return surveyHardware(settings, control); }, path, settings, control);
}

std::shared_ptr<const Model> Model::loadOn(const std::function<Hardware()>& findHardware,
                                           const std::filesystem::path& path, const LoadSettings& settings,
                                           const Control& control) {
    const auto start = std::chrono::steady_clock::now();
    std::shared_ptr<Model> model(new Model);
    std::optional source = ModelPlanner::open(path, settings);
    control.throwIfStopped();
    const ModelPlanner planner(*source, settings);
    const Hardware hardware = findHardware();
    Planned planned = planner.planFor(hardware, settings.plan);
    if (!planned.plan.obstacle.empty()) throw Error(Fault::OutOfMemory, planned.plan.obstacle);
    model->text_ = std::make_unique<TextModel>(*source, settings.chatTemplate);
    model->identity_ = identityOf(*source, settings);
    source.reset();  // the headers of a large vocabulary are worth freeing before the weights come in
    control.throwIfStopped();

    const bool sees = !planned.plan.encoderDevice.empty();
    const int64_t encoderBytes = sees ? planner.sight_->description().graph.weightBytes() : 0;
    Loaded loaded =
        loadWithFallback(planner.graph_, std::move(planned), hardware, settings.plan,
                         std::bind_front(&ModelPlanner::planFor, &planner), partOfLoading(control, 0, encoderBytes));
    model->summary_ = planner.summary();
    model->plan_ = std::move(loaded.plan);
    model->executor_ = std::move(loaded.executor);
    model->blindness_ = planner.sight_ ? ModelPlanner::kNoRoomToSee : planner.blindness_;
    if (!model->plan_.encoderDevice.empty()) {
        model->loadEncoder(*planner.sight_, hardware, partOfLoading(control, planner.graph_.weightBytes(), 0));
    }
    model->summary_.vision = model->encoder_ != nullptr;
    model->loadSeconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return model;
}

void Model::loadEncoder(const Sight& sight, const Hardware& hardware, const Control& control) {
    try {
        auto backend = hardware.makeBackend(plan_.encoderDevice, hardware.machine, plan_.threads);
        encoder_ = std::make_unique<Encoder>(sight, std::move(backend), control);
        blindness_.clear();
    } catch (const Error& error) {
        if (error.fault() == Fault::Stopped || error.fault() == Fault::DeviceLost) throw;
        blindness_ =
            fmt::format("The model cannot see pictures, since its vision encoder did not load. {}", error.what());
        plan_.notes.push_back(blindness_);
    }
}

}  // namespace dray
