#pragma once

#include <QDBusConnection>
#include <QHash>
#include <QObject>

#include "app/chat/worker.h"

namespace dray::ui {

// Desktop notifications, through org.freedesktop.Notifications. Where nobody shows them, nothing happens.
class Notifier : public QObject {
    Q_OBJECT

public:
    // Both texts are plain. `subject` comes back with a click.
    void notify(const QString& subject, const QString& title, const QString& text);
    // Takes back the notification on this subject, if it still shows.
    void withdraw(const QString& subject);

signals:
    void clicked(const QString& subject);

private slots:
    void onAction(uint id);
    void onClosed(uint id);

private:
    void send(const QString& subject, const QString& title, const QString& text);

    QHash<uint, QString> shown_;  // subjects, by the desktop's ids
    app::Worker worker_;
};

}  // namespace dray::ui
