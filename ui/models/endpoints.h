#pragma once

#include <QtQml/qqmlregistration.h>

#include <QObject>
#include <QVariantList>

#include "ui/models/preferences.h"

namespace dray::ui {

struct EndpointEntry {
    Q_GADGET
    QML_VALUE_TYPE(endpointEntry)
    Q_PROPERTY(QString address MEMBER address)
    Q_PROPERTY(QString detail MEMBER detail)
    Q_PROPERTY(bool faulty MEMBER faulty)

public:
    QString address;
    QString detail;  // its models, or why it does not answer
    bool faulty = false;
};

// The remote engines in the settings. It never holds their keys.
class Endpoints : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QVariantList entries READ entries NOTIFY listed)
    Q_PROPERTY(bool adding MEMBER adding_ NOTIFY changed)
    Q_PROPERTY(QString problem MEMBER problem_ NOTIFY changed)

public:
    explicit Endpoints(Preferences& preferences) : preferences_(preferences) {}
    ~Endpoints() override { stop_.request_stop(); }

    // Only an engine that answers is kept. Adding one again replaces its key.
    Q_INVOKABLE void add(const QString& address, const QString& key);
    Q_INVOKABLE void remove(const QString& address);
    // Asks each for its models.
    Q_INVOKABLE void refresh();

    QVariantList entries() const;

signals:
    void listed();
    void changed();
    void added();
    void removed(const std::string& address);

private:
    void note(const std::string& address, const std::vector<std::string>& models);
    void settle(const app::Failure& failure);

    Preferences& preferences_;
    std::map<std::string, std::string> faults_;
    bool adding_ = false;
    int refreshing_ = 0;
    QString problem_;
    std::stop_source stop_;
    app::Worker changes_;
    app::Worker listings_;  // so that an engine that is down holds up no change
};

}  // namespace dray::ui
