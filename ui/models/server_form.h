#pragma once

#include <QtQml/qqmlregistration.h>

#include <QObject>
#include <mutex>

#include "app/chat/chat_service.h"
#include "ui/models/preferences.h"

namespace dray::server {
class Server;
}

namespace dray::ui {

// The switch that shares the window's model with other programs on this machine.
class ServerForm : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(bool on READ on WRITE setOn NOTIFY changed)
    Q_PROPERTY(int port READ port NOTIFY changed)
    Q_PROPERTY(QString url READ url NOTIFY changed)  // empty unless it is listening
    Q_PROPERTY(bool busy MEMBER busy_ NOTIFY changed)
    Q_PROPERTY(QString problem MEMBER problem_ NOTIFY changed)

public:
    ServerForm(Preferences& preferences, app::ModelSlot& slot, app::ChatService& chat);
    ~ServerForm() override;

    bool on() const { return preferences_.settings().serves; }
    void setOn(bool on);
    int port() const { return preferences_.settings().serverPort; }
    Q_INVOKABLE void enterPort(const QString& text);
    QString url() const;

signals:
    void changed();

private:
    void restart();
    void noteModel();

    Preferences& preferences_;
    app::ModelSlot& slot_;
    app::ChatService& chat_;
    bool busy_ = false;
    QString problem_;
    std::mutex mutex_;
    std::string model_;  // the slot's, for the server's threads
    std::unique_ptr<server::Server> server_;
};

}  // namespace dray::ui
