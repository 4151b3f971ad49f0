#pragma once

#include <QCoreApplication>
#include <QStringList>

#include "app/planning/forecaster.h"

namespace dray::ui {

// How one setting is offered.
struct DialScale {
    QString title;
    std::vector<int64_t> steps;
    QStringList labels;     // one for each step if it is a choice, and none if it is a slider
    int64_t automatic = 0;  // what "automatic" comes to
    QString value;          // the value in words, unless it is automatic
    QString hint;
    bool shown = true;
};

// The scales for one model's settings, or for the defaults, which know no model.
class DialScales {
    Q_DECLARE_TR_FUNCTIONS(DialScales)

public:
    DialScales(const app::Forecast& forecast, app::ModelSettings settings, bool forModel);

    DialScale of(app::Knob knob) const;

private:
    DialScale gpuLayers(int64_t value) const;
    DialScale cpuExperts(int64_t value) const;
    DialScale context(int64_t value) const;
    DialScale cacheType(int64_t value) const;
    DialScale threads(int64_t value) const;
    DialScale memoryLimit(int64_t value) const;
    bool usesGpus() const;

    const app::Forecast& forecast_;
    app::ModelSettings settings_;
    bool forModel_;
    Machine machine_;
    Plan plan_;
    bool planned_;  // `plan_` is what these very settings give
};

}  // namespace dray::ui
