#include "ui/desktop/resting_cursor.h"

#include <QGuiApplication>
#include <QStyleHints>

namespace dray::ui {

RestingCursor::RestingCursor() : flashTime_(QGuiApplication::styleHints()->cursorFlashTime()) {
    rest_.setSingleShot(true);
    connect(&rest_, &QTimer::timeout, this, [] { QGuiApplication::styleHints()->setCursorFlashTime(0); });
    rest_.start(std::chrono::seconds(10));
}

RestingCursor::~RestingCursor() { QGuiApplication::styleHints()->setCursorFlashTime(flashTime_); }

bool RestingCursor::eventFilter(QObject* /*watched*/, QEvent* event) {
    const QEvent::Type type = event->type();
    if (type == QEvent::KeyPress || type == QEvent::MouseButtonPress || type == QEvent::FocusIn) {
        QGuiApplication::styleHints()->setCursorFlashTime(flashTime_);
        rest_.start();
    }
    return false;
}

}  // namespace dray::ui
