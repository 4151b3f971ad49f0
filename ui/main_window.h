#pragma once

#include <QFileDialog>
#include <QQmlApplicationEngine>
#include <QQuickWindow>
#include <memory>

#include "ui/desktop/language.h"
#include "ui/desktop/no_network.h"
#include "ui/desktop/notifier.h"
#include "ui/desktop/resting_cursor.h"
#include "ui/desktop/window_place.h"
#include "ui/models/session.h"

namespace dray::ui {

// The window, on any engine. It needs a QApplication, and throws Error if the QML cannot be loaded.
class MainWindow {
public:
    explicit MainWindow(std::unique_ptr<app::ChatEngine> engine, app::Planning planning = {});
    ~MainWindow();

    QQuickWindow& window() { return *window_; }
    Session& session() { return session_; }
    void comeForward() { place_.comeForward(); }

private:
    void connectNotifications();
    bool watching(const QString& conversation) const;
    void announce(const app::Id& conversation, const app::Id& reply, double seconds);
    void connectExchange();
    QFileDialog* makeDialog(const QString& title);
    void connectDialogs();
    void ask(const QString& title, QFileDialog::FileMode mode, const QString& filter,
             const std::function<void(const QList<QUrl>&)>& take);

    Language language_;
    Session session_;
    WindowPlace place_;
    Notifier notifier_;
    RestingCursor cursor_;
    NoNetwork noNetwork_;
    QQmlApplicationEngine qml_;
    QQuickWindow* window_ = nullptr;
};

}  // namespace dray::ui
