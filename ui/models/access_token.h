#pragma once

#include <QtQml/qqmlregistration.h>

#include <QObject>

#include "app/chat/worker.h"
#include "app/library/hub_access.h"

namespace dray::ui {

// Stores the Hub's token and says where the one in use comes from. It never holds or reads the token itself.
class AccessToken : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(bool stored READ stored NOTIFY changed)
    Q_PROPERTY(QString status READ status NOTIFY changed)
    Q_PROPERTY(QString problem MEMBER problem_ NOTIFY changed)

public:
    Q_INVOKABLE void check();
    // An empty one removes it.
    Q_INVOKABLE void store(const QString& token);

    bool stored() const { return source_ == app::TokenSource::Keychain; }
    QString status() const;

signals:
    void changed();
    void saved();

private:
    void showProblem(const app::Failure& failure);

    std::optional<app::TokenSource> source_;
    QString problem_;
    app::Worker worker_;
};

}  // namespace dray::ui
