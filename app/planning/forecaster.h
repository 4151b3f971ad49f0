#pragma once

#include <QObject>

#include "app/chat/model_slot.h"
#include "app/planning/planning.h"

namespace dray::app {

// What loading the chosen model with its present settings would do.
struct Forecast {
    std::optional<Machine> machine;  // as it would be with no model loaded
    std::string model;               // the slot's name for it
    bool absent = false;             // it is not on this machine
    ModelSummary summary;
    // None if the model is absent, or memory cannot be judged until a load ends.
    std::optional<Plan> plan;
    // Why the settings cannot be planned at all. The plan is then the automatic one, good only for the model's shape.
    std::string refusal;

    std::string obstacle() const { return refusal.empty() && plan ? plan->obstacle : refusal; }
};

// Keeps a forecast up to date while somebody watches, on a thread of its own. Of the changes that come while it works,
// it plans only the last.
class Forecaster : public QObject {
    Q_OBJECT

public:
    Forecaster(const ModelSlot& slot, Planning planning);
    ~Forecaster() override;

    // Beginning to watch looks at the machine afresh.
    void setWatched(bool watched);
    const Forecast& forecast() const { return forecast_; }
    bool checking() const { return checking_; }  // a device, on its first use

signals:
    void changed();

private:
    void onSlotState();
    void update();
    void survey();
    void plan();
    void finish();
    void planOnWorker(Forecast& forecast, const ModelSettings& settings);

    const ModelSlot& slot_;
    Forecast forecast_;
    bool watched_ = false;
    bool working_ = false;
    bool checking_ = false;
    bool needsSurvey_ = true;
    bool needsPlan_ = true;
    bool memoryKnown_ = false;  // no model came or went while the forecast's machine was surveyed
    std::stop_source stop_;

    // The worker's.
    Planning planning_;
    std::string outlined_;
    std::optional<ModelOutline> outline_;
    Worker worker_;
};

}  // namespace dray::app
