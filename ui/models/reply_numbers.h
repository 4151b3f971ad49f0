#pragma once

#include <QCoreApplication>
#include <QVariantMap>
#include <span>

#include "app/history/reply_settings.h"

namespace dray::ui {

// One of the numbers in ReplySettings, as a field and a slider offer it.
struct ReplyNumber {
    Q_DECLARE_TR_FUNCTIONS(ReplyNumber)

public:
    struct Access {
        std::optional<double> (*get)(app::ReplySettings);
        void (*set)(app::ReplySettings&, std::optional<double>);
        bool whole;
    };
    struct Range {
        double least = 0;
        double most = 0;
        double step = 0;
    };

    const char* title;
    Access access;
    Range allowed;
    Range slider{};          // with no step if it has none
    const char* unset = "";  // what holds if neither the user nor the model gives a value

    static std::span<const ReplyNumber> all();

    // It has title, text, unset, own, steps and place.
    QVariantMap entry(const app::ReplySettings& own, const app::ReplySettings& inherited) const;
    // Returns why it was refused. An empty text unsets it.
    QString enter(const QString& text, app::ReplySettings& settings) const;
    void slide(int place, app::ReplySettings& settings) const;
};

}  // namespace dray::ui
