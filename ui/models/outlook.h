#pragma once

#include <QtQml/qqmlregistration.h>

#include <QVariantList>

#include "app/chat/chat_service.h"
#include "app/planning/forecaster.h"

namespace dray::ui {

// A row under the memory bar.
struct Place {
    Q_GADGET
    QML_VALUE_TYPE(place)
    Q_PROPERTY(int tier MEMBER tier)
    Q_PROPERTY(QString name MEMBER name)
    Q_PROPERTY(QString amount MEMBER amount)
    Q_PROPERTY(bool overfull MEMBER overfull)

public:
    int tier = 0;  // GPU, RAM or disk
    QString name;
    QString amount;
    bool overfull = false;
};

// The forecast in words, and how the loaded model stands to it.
class Outlook : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(bool watched MEMBER watched_ WRITE setWatched NOTIFY watchedChanged)  // it is kept up only then
    Q_PROPERTY(bool surveyed READ surveyed NOTIFY changed)
    Q_PROPERTY(bool planned READ planned NOTIFY changed)
    Q_PROPERTY(QString headline READ headline NOTIFY changed)
    Q_PROPERTY(QString summary READ summary NOTIFY changed)
    Q_PROPERTY(QList<double> shares READ shares NOTIFY changed)
    Q_PROPERTY(QVariantList places READ places NOTIFY changed)  // of Place
    Q_PROPERTY(QString obstacle READ obstacle NOTIFY changed)
    Q_PROPERTY(QString notes READ notes NOTIFY changed)
    Q_PROPERTY(QString status READ status NOTIFY changed)
    Q_PROPERTY(bool reloadable READ reloadable NOTIFY changed)  // loading again would change something
    Q_PROPERTY(bool idle READ idle NOTIFY changed)

public:
    Outlook(app::Forecaster& forecaster, const app::ModelSlot& slot, const app::ChatService& chat);

    void setWatched(bool watched);
    bool surveyed() const { return forecast().machine.has_value(); }
    bool planned() const { return forecast().plan && forecast().refusal.empty(); }
    QString headline() const;
    QString summary() const;
    QList<double> shares() const;
    QVariantList places() const;
    QString obstacle() const { return QString::fromStdString(forecast().obstacle()); }
    QString notes() const;
    QString status() const;
    bool reloadable() const { return slot_.outdated() || (loaded() && slot_.avoidsGpus()); }
    bool idle() const { return chat_.idle(); }

signals:
    void changed();
    void watchedChanged();

private:
    const app::Forecast& forecast() const { return forecaster_.forecast(); }
    bool loaded() const { return slot_.state() == app::ModelSlot::State::Ready; }

    app::Forecaster& forecaster_;
    const app::ModelSlot& slot_;
    const app::ChatService& chat_;
    bool watched_ = false;
};

}  // namespace dray::ui
