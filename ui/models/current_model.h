#pragma once

#include <QtQml/qqmlregistration.h>

#include <QObject>
#include <QUrl>

#include "app/settings/remote_name.h"
#include "ui/models/model_list.h"
#include "ui/models/wording.h"

namespace dray::ui {

// The chosen model, as the model button shows it, and the ways to choose another.
class CurrentModel : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString name READ name NOTIFY changed)  // empty if none is chosen
    Q_PROPERTY(QString title READ title NOTIFY changed)
    Q_PROPERTY(QString quantisation READ quantisation NOTIFY changed)
    Q_PROPERTY(bool remote READ remote NOTIFY changed)
    Q_PROPERTY(bool ready READ ready NOTIFY changed)
    Q_PROPERTY(bool downloading READ downloading NOTIFY changed)
    Q_PROPERTY(bool loading READ loading NOTIFY changed)
    Q_PROPERTY(QList<double> memoryShares READ memoryShares NOTIFY changed)
    Q_PROPERTY(QString memory READ memory NOTIFY changed)
    Q_PROPERTY(bool checking READ checking NOTIFY progressed)  // the devices, as a load begins
    Q_PROPERTY(QString notice READ notice NOTIFY changed)      // the loaded plan's notes, until they are dismissed
    Q_PROPERTY(QString failure READ failure NOTIFY changed)
    Q_PROPERTY(QString remedy READ remedy NOTIFY changed)
    Q_PROPERTY(QString waitTitle READ waitTitle NOTIFY progressed)
    Q_PROPERTY(QString waitDetail READ waitDetail NOTIFY progressed)
    Q_PROPERTY(QString timeLeft READ timeLeft NOTIFY progressed)
    Q_PROPERTY(double fraction READ fraction NOTIFY progressed)

public:
    CurrentModel(app::ModelSlot& slot, ModelList& list, Preferences& preferences);

    // A Hub name or a path. It is downloaded if need be, and loaded.
    Q_INVOKABLE void choose(const QString& name);
    // A file that is no model is refused, and the present model stays.
    Q_INVOKABLE void chooseFile(const QUrl& file);
    // Chooses a model without loading it.
    void select(const QString& name);
    // For a model that is about to be deleted: it is neither chosen nor come back to.
    void forget(const std::string& name);
    // Goes back to the last model that worked.
    Q_INVOKABLE void dismissFailure();
    Q_INVOKABLE void dismissNotice();
    // Downloads the model that a Git LFS pointer stands for, or emits `nameNeeded` if its clone does not say which.
    void downloadOriginal();
    void retry();
    app::Remedy remedyNeeded() const { return failure_.remedy; }

    QString name() const { return QString::fromStdString(slot_.name()); }
    QString title() const { return QString::fromStdString(summary().name); }
    QString quantisation() const { return remote() ? tr("Remote") : QString::fromStdString(summary().quantisation); }
    bool remote() const { return app::RemoteName::of(slot_.name()).has_value(); }
    bool ready() const { return slot_.state() == app::ModelSlot::State::Ready; }
    bool downloading() const { return slot_.state() == app::ModelSlot::State::Downloading; }
    bool loading() const { return slot_.state() == app::ModelSlot::State::Loading; }
    QList<double> memoryShares() const;
    QString memory() const;
    bool checking() const { return loading() && slot_.loading().phase == Progress::Phase::Checking; }
    QString notice() const;
    QString failure() const { return QString::fromStdString(failure_.message); }
    QString remedy() const { return Wording::remedy(failure_.remedy); }
    QString waitTitle() const { return wait_.title; }
    QString waitDetail() const { return wait_.detail; }
    QString timeLeft() const { return wait_.timeLeft; }
    double fraction() const { return wait_.fraction; }

signals:
    void changed();
    void progressed();
    void nameNeeded();

private:
    ModelSummary summary() const { return ready() ? slot_.model().summary : list_.summaryOf(slot_.name()); }
    void clearFailure();
    void remember(const std::string& name);
    void onState();
    void onProgress();

    app::ModelSlot& slot_;
    ModelList& list_;
    Preferences& preferences_;
    std::string lastWorking_;
    QString dismissedNotice_;
    Wait wait_;
    app::Failure failure_;
    std::filesystem::path refusedFile_;  // if the failure is its
    app::Worker worker_;
};

}  // namespace dray::ui
