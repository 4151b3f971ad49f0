#include "ui/desktop/window_place.h"

#include <QGuiApplication>
#include <QScreen>
#include <algorithm>
#include <array>

#include "ui/desktop/screen_zoom.h"

namespace dray::ui {
namespace {

constexpr std::array kZoomSteps{70, 80, 90, 100, 110, 125, 150, 175, 200, 250, 300};

int zoomAfter(int percent, int step) {
    if (step == 0) return 100;
    if (step > 0) return percent >= kZoomSteps.back() ? percent : *std::ranges::upper_bound(kZoomSteps, percent);
    return percent <= kZoomSteps.front() ? percent : *(std::ranges::lower_bound(kZoomSteps, percent) - 1);
}

}  // namespace

WindowPlace::WindowPlace(Preferences& preferences) : preferences_(preferences) {
    applyZoom(preferences.settings().zoomPercent);
    connect(qGuiApp, &QGuiApplication::screenAdded, this, [this] { applyZoom(percent_); });
    rest_.setSingleShot(true);
    rest_.setInterval(std::chrono::seconds(1));
    connect(&rest_, &QTimer::timeout, this, &WindowPlace::save);
}

void WindowPlace::show(QWindow& window) {
    window_ = &window;
    const std::optional<app::WindowGeometry> saved = preferences_.settings().window;
    QRect place = saved ? QRect(saved->x, saved->y, saved->width, saved->height) : window.geometry();
    QScreen* screen = saved ? QGuiApplication::screenAt(place.center()) : nullptr;
    if (screen != nullptr) window.setScreen(screen);
    while (!fitsScreen(percent_)) applyZoom(std::max(100, zoomAfter(percent_, -1)));

    const QRect room = window.screen()->availableGeometry();
    place.setSize(place.size().boundedTo(room.size()).expandedTo(window.minimumSize()));
    window.resize(place.size());
    if (screen != nullptr) {
        window.setPosition(std::max(room.left(), std::min(place.x(), room.right() + 1 - place.width())),
                           std::max(room.top(), std::min(place.y(), room.bottom() + 1 - place.height())));
    }
    window.setWindowStates(saved && saved->maximised ? Qt::WindowMaximized : Qt::WindowNoState);
    window.setVisible(true);
    // Not only on quitting, which a logout or a crash skips.
    for (const auto moved : {&QWindow::xChanged, &QWindow::yChanged, &QWindow::widthChanged, &QWindow::heightChanged}) {
        connect(&window, moved, &rest_, qOverload<>(&QTimer::start));
    }
}

void WindowPlace::save() {
    preferences_.change([this](app::Settings& settings) {
        const bool maximised = window_->windowStates().testAnyFlags(Qt::WindowMaximized | Qt::WindowFullScreen);
        // A maximised window keeps the size that it is to return to.
        if (!maximised || !settings.window)
            settings.window = {window_->x(), window_->y(), window_->width(), window_->height()};
        settings.window->maximised = maximised;
    });
}

void WindowPlace::comeForward() {
    window_->setWindowStates(window_->windowStates() & ~Qt::WindowMinimized);
    window_->raise();
    window_->requestActivate();
}

void WindowPlace::zoom(int step) {
    const int percent = zoomAfter(percent_, step);
    if (!fitsScreen(percent)) return;
    applyZoom(percent);
    preferences_.change([&](app::Settings& settings) { settings.zoomPercent = percent; });
}

// Whether the smallest window would.
bool WindowPlace::fitsScreen(int percent) const {
    const QSize room = window_->screen()->availableSize() * percent_ / percent;
    return percent <= 100 || (room.width() >= window_->minimumWidth() && room.height() >= window_->minimumHeight());
}

void WindowPlace::applyZoom(int percent) {
    percent_ = percent;
    zoomScreens(percent / 100.0);
}

}  // namespace dray::ui
