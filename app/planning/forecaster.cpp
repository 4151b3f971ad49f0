#include "app/planning/forecaster.h"

#include "app/library/resolve.h"

namespace dray::app {

Forecaster::Forecaster(const ModelSlot& slot, Planning planning) : slot_(slot), planning_(std::move(planning)) {
    connect(&slot, &ModelSlot::stateChanged, this, &Forecaster::onSlotState);
    connect(&slot, &ModelSlot::freed, this, &Forecaster::onSlotState);
    connect(&slot, &ModelSlot::settingsChanged, this, [this] {
        needsPlan_ = true;
        update();
    });
}

Forecaster::~Forecaster() { stop_.request_stop(); }

void Forecaster::setWatched(bool watched) {
    if (std::exchange(watched_, watched) != watched && watched) onSlotState();
}

void Forecaster::onSlotState() {
    needsSurvey_ = true;
    needsPlan_ = true;
    if (forecast_.model != slot_.name()) {
        forecast_ = {forecast_.machine, slot_.name()};
        // The last model may be deleted next, and an open file would keep its room on the disk.
        worker_.run([this] { outline_.reset(); }, [](const Failure&) {});
        emit changed();
    }
    update();
}

void Forecaster::update() {
    if (!watched_ || working_) return;
    // While a model comes or goes, free memory means nothing, but a first survey still lists the devices.
    if (needsSurvey_ && (slot_.settled() || !forecast_.machine)) {
        survey();
    } else if (needsPlan_ && memoryKnown_) {
        plan();
    }
}

void Forecaster::survey() {
    working_ = true;
    needsSurvey_ = false;
    const Plan loaded = slot_.state() == ModelSlot::State::Ready ? slot_.model().plan : Plan();
    const auto onChecking = [this](const Progress&) {
        worker_.deliver([this] {
            if (!std::exchange(checking_, true)) emit changed();
        });
    };
    worker_.run(
        [this, loaded, onChecking, settled = slot_.settled()] {
            outline_.reset();  // the file may have changed too
            const Machine machine = surveyWithout(planning_, loaded, {stop_.get_token(), onChecking});
            worker_.deliver([this, machine, settled] {
                const bool undisturbed = settled && !needsSurvey_;
                if (undisturbed || !memoryKnown_) forecast_.machine = machine;
                memoryKnown_ = memoryKnown_ || undisturbed;
                needsPlan_ = true;
                finish();
            });
        },
        [this](const Failure& failure) {
            forecast_.refusal = failure.message;
            finish();
        });
}

void Forecaster::plan() {
    working_ = true;
    needsPlan_ = false;
    const auto show = [this](const Forecast& forecast) {
        if (forecast.model == slot_.name()) forecast_ = forecast;
        finish();
    };
    const Forecast blank{forecast_.machine, slot_.name()};
    worker_.run(
        [this, show, forecast = blank, settings = slot_.settings()]() mutable {
            planOnWorker(forecast, settings);
            worker_.deliver([show, forecast] { show(forecast); });
        },
        [show, blank](const Failure& failure) {
            show({.machine = blank.machine, .model = blank.model, .refusal = failure.message});
        });
}

void Forecaster::finish() {
    working_ = false;
    checking_ = false;
    emit changed();
    update();
}

void Forecaster::planOnWorker(Forecast& forecast, const ModelSettings& settings) {
    if (!outline_ || outlined_ != forecast.model) {
        const auto path = forecast.model.empty() ? std::nullopt : findModel(forecast.model);
        forecast.absent = !path;
        if (!path) return;
        outline_ = planning_.outline(*path);
        outlined_ = forecast.model;
    }
    const Machine& machine = *forecast.machine;
    forecast.summary = outline_->summary;
    try {
        forecast.plan = outline_->plan(machine, wishesFor(settings, forecast.summary, machine));
    } catch (const Error& error) {
        forecast.refusal = error.what();
        forecast.plan = outline_->plan(machine, {});
    }
}

}  // namespace dray::app
