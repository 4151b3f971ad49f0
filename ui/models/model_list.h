#pragma once

#include <QtQml/qqmlregistration.h>

#include <QObject>
#include <QUrl>
#include <QVariantList>
#include <span>
#include <stop_token>

#include "app/library/catalogue.h"
#include "app/library/local_models.h"
#include "inference/platform/machine.h"
#include "ui/models/preferences.h"

namespace dray::ui {

struct ModelEntry {
    Q_GADGET
    QML_VALUE_TYPE(modelEntry)
    Q_PROPERTY(QString name MEMBER name)
    Q_PROPERTY(QString title MEMBER title)
    Q_PROPERTY(QString detail MEMBER detail)
    Q_PROPERTY(QString size MEMBER size)
    Q_PROPERTY(QString badge MEMBER badge)
    Q_PROPERTY(QString heading MEMBER heading)
    Q_PROPERTY(bool here MEMBER here)
    Q_PROPERTY(bool remote MEMBER remote)
    Q_PROPERTY(bool usable MEMBER usable)

public:
    QString name;  // a Hub name or a path
    QString title;
    QString detail;
    QString size;
    QString badge;
    QString heading;    // of the group that it begins
    bool here = false;  // or else it is to be downloaded
    bool usable = true;
    bool remote = false;  // and so as good as here

    bool operator==(const ModelEntry&) const = default;
};

// The model that a chosen file stands for: any file of a checkpoint means its folder.
std::filesystem::path modelAt(const QUrl& file);

// The models on this machine, and those worth downloading to it.
class ModelList : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(bool scanned READ scanned NOTIFY changed)
    Q_PROPERTY(QString machine READ machine NOTIFY changed)
    Q_PROPERTY(QVariantList entries READ entries NOTIFY changed)  // of ModelEntry, those that are here first
    Q_PROPERTY(int localCount READ localCount NOTIFY changed)
    Q_PROPERTY(int remoteCount READ remoteCount NOTIFY changed)
    Q_PROPERTY(QVariantList suggestions READ suggestions NOTIFY changed)  // a few of them, for a first run

public:
    explicit ModelList(const Preferences& preferences);
    ~ModelList() override;

    static ModelEntry entryOf(const app::LocalModel& model);

    Q_INVOKABLE void scan() {
        scanAndThen([] {});
    }
    void scanAndThen(const std::function<void()>& then);

    bool scanned() const { return survey_.has_value(); }
    QString machine() const;
    uint64_t totalRam() const { return survey_ ? survey_->machine.totalRam : 0; }
    std::span<const app::LocalModel> localModels() const;
    QVariantList entries() const { return local() + remote() + offers(); }
    int localCount() const { return survey_ ? static_cast<int>(survey_->local.size()) : 0; }
    int remoteCount() const { return static_cast<int>(remote().size()); }
    QVariantList suggestions() const;
    // What is known of a model before it is loaded: at least a name.
    ModelSummary summaryOf(const std::string& name) const;

signals:
    void changed();
    void surveyed();  // even if `entries` are as they were

private:
    struct Survey {
        Machine machine;
        std::vector<app::LocalModel> local;
        std::vector<app::CatalogueModel> offers;
        std::optional<std::filesystem::path> trial;  // if it is here
    };

    QVariantList local() const;
    QVariantList remote() const;
    QVariantList offers() const;

    const Preferences& preferences_;
    std::optional<Survey> survey_;
    std::stop_source stop_;
    app::Worker worker_;
};

}  // namespace dray::ui
