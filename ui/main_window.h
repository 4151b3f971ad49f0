#pragma once

#include <QFileDialog>
#include <QQmlApplicationEngine>
#include <QQuickWindow>
#include <memory>

#include "ui/models/session.h"

namespace dray::ui {

// The window, on any engine. It needs a QApplication, and throws Error if the QML cannot be loaded.
class MainWindow {
public:
    explicit MainWindow(std::unique_ptr<app::ChatEngine> engine, app::Planning planning = {});
    ~MainWindow();

    QQuickWindow& window() { return *window_; }

private:
    void restoreGeometry();
    void saveGeometry();
    void connectDialogs();
    void ask(const QString& title, QFileDialog::FileMode mode, const QString& filter,
             const std::function<void(const QList<QUrl>&)>& take);

    Session session_;
    QQmlApplicationEngine qml_;
    QQuickWindow* window_ = nullptr;
};

}  // namespace dray::ui
