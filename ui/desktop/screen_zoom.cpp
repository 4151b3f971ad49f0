#include "ui/desktop/screen_zoom.h"

// Qt's public way, QT_SCALE_FACTOR, is read only at start-up. Scaling an item instead would blur what is painted, and
// misplace popups.
#include <private/qhighdpiscaling_p.h>
#include <qpa/qplatformwindow.h>
#include <qpa/qwindowsysteminterface.h>

#include <QGuiApplication>
#include <QScreen>
#include <QWindow>

namespace dray::ui {
namespace {

constexpr const char* kOwnFactor = "drayOwnFactor";

// Whether that changes the screen.
bool zoomScreen(QScreen* screen, double zoom) {
    const double present = QHighDpiScaling::factor(screen) / QHighDpiScaling::factor<QScreen>(nullptr);
    if (!screen->property(kOwnFactor).isValid()) screen->setProperty(kOwnFactor, present);
    const double wanted = screen->property(kOwnFactor).toDouble() * zoom;
    if (qFuzzyCompare(wanted, present)) return false;
    QHighDpiScaling::setScreenFactor(screen, wanted);
    return true;
}

}  // namespace

void zoomScreens(double zoom) {
    bool changed = false;
    for (QScreen* screen : QGuiApplication::screens()) changed |= zoomScreen(screen, zoom);
    if (!changed) return;
    for (QWindow* window : QGuiApplication::topLevelWindows()) {
        QPlatformWindow* native = window->handle();
        if (native == nullptr) continue;
#if QT_VERSION >= QT_VERSION_CHECK(6, 6, 0)
        // A window keeps its old pixel ratio until it is told.
        QWindowSystemInterface::handleWindowDevicePixelRatioChanged<QWindowSystemInterface::SynchronousDelivery>(
            window);
#endif
        QWindowSystemInterface::handleGeometryChange<QWindowSystemInterface::SynchronousDelivery>(window,
                                                                                                  native->geometry());
        native->propagateSizeHints();
        window->resize(window->size().expandedTo(window->minimumSize()));
        // On this, Qt Quick paints its items again at the new pixel ratio.
        emit window->screen()->physicalDotsPerInchChanged(window->screen()->physicalDotsPerInch());
    }
}

}  // namespace dray::ui
