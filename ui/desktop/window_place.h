#pragma once

#include <QtQml/qqmlregistration.h>

#include <QTimer>
#include <QWindow>

#include "ui/models/preferences.h"

namespace dray::ui {

// Where the window is, and how large it draws everything. Both are remembered.
class WindowPlace : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("The window is given it")

public:
    // Scales the screens, so make it before the window.
    explicit WindowPlace(Preferences& preferences);

    // Shows the window where it last was, as far as today's screens allow.
    void show(QWindow& window);
    void save();
    void comeForward();

    // One step larger (1) or smaller (-1), or back to the desktop's size (0).
    Q_INVOKABLE void zoom(int step);

private:
    bool fitsScreen(int percent) const;
    void applyZoom(int percent);

    Preferences& preferences_;
    QWindow* window_ = nullptr;
    int percent_ = 100;  // less than the setting, on a screen that is too small for that
    QTimer rest_;        // after a move
};

}  // namespace dray::ui
