#include "ui/desktop/notifier.h"

#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>

namespace dray::ui {
namespace {

constexpr const char* kNotifications = "org.freedesktop.Notifications";
constexpr const char* kNotificationsPath = "/org/freedesktop/Notifications";

QDBusPendingCall callNotifications(const QString& method, const QVariantList& arguments) {
    QDBusMessage call = QDBusMessage::createMethodCall(kNotifications, kNotificationsPath, kNotifications, method);
    call.setArguments(arguments);
    return QDBusConnection::sessionBus().asyncCall(call);
}

}  // namespace

void Notifier::notify(const QString& subject, const QString& title, const QString& text) {
    // Reaching the bus blocks. Connecting the same slot again does nothing.
    worker_.run(
        [=, this] {
            QDBusConnection bus = QDBusConnection::sessionBus();
            if (!bus.isConnected()) return;
            bus.connect(kNotifications, kNotificationsPath, kNotifications, "ActionInvoked", this,
                        SLOT(onAction(uint)));
            bus.connect(kNotifications, kNotificationsPath, kNotifications, "NotificationClosed", this,
                        SLOT(onClosed(uint)));
            worker_.deliver([=, this] { send(subject, title, text); });
        },
        [](const app::Failure&) {});
}

void Notifier::send(const QString& subject, const QString& title, const QString& text) {
    const uint replaced = shown_.key(subject, 0);
    const int defaultTimeout = -1;
    // The desktop takes the body for markup, and the summary for plain text.
    const QDBusPendingCall call = callNotifications(
        "Notify", {"Dray", replaced, "dray", title, text.toHtmlEscaped(), QStringList{"default", tr("Show")},
                   QVariantMap{{"desktop-entry", "dray"}}, defaultTimeout});
    auto* watcher = new QDBusPendingCallWatcher(call, this);
    connect(watcher, &QDBusPendingCallWatcher::finished, this, [this, watcher, subject] {
        if (const QDBusPendingReply<uint> id = *watcher; id.isValid()) shown_.insert(id.value(), subject);
        watcher->deleteLater();
    });
}

void Notifier::withdraw(const QString& subject) {
    const uint id = shown_.key(subject, 0);
    if (shown_.remove(id)) callNotifications("CloseNotification", {id});
}

void Notifier::onAction(uint id) {
    if (shown_.contains(id)) emit clicked(shown_.value(id));
}

void Notifier::onClosed(uint id) { shown_.remove(id); }

}  // namespace dray::ui
