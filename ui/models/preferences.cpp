#include "ui/models/preferences.h"

#include <QDBusConnection>
#include <QDBusVariant>
#include <QGuiApplication>
#include <QPalette>
#include <QPointer>

namespace dray::ui {
namespace {

constexpr const char* kPortal = "org.freedesktop.portal.Desktop";
constexpr const char* kPortalPath = "/org/freedesktop/portal/desktop";
constexpr const char* kPortalSettings = "org.freedesktop.portal.Settings";
constexpr const char* kAppearance = "org.freedesktop.appearance";
constexpr const char* kColorScheme = "color-scheme";
constexpr unsigned kPrefersDark = 1;

}  // namespace

Preferences::Preferences(std::filesystem::path file)
    : file_(std::move(file)), systemIsDark_(QGuiApplication::palette().window().color().lightnessF() < 0.5F) {
    try {
        settings_ = app::loadSettings(file_);
    } catch (const std::exception& error) {
        showProblem(error.what());
    }
    worker_.run([this] { watchPortal(); }, [](const app::Failure&) {});
}

void Preferences::change(const std::function<void(app::Settings&)>& edit) {
    const app::Settings before = settings_;
    edit(settings_);
    if (settings_ == before) return;
    ++unsaved_;
    worker_.run(
        [this, settings = settings_] {
            // A slider makes many changes, and only the last needs the disk.
            if (--unsaved_ == 0) app::saveSettings(file_, settings);
        },
        [this](const app::Failure& failure) { showProblem(failure.message); });
    emit changed();
}

void Preferences::afterSaving(QObject* context, const std::function<void()>& then) {
    const std::function<void()> call = [alive = QPointer(context), then] {
        if (alive) then();
    };
    worker_.run([this, call] { worker_.deliver(call); }, [](const app::Failure&) {});
}

void Preferences::setScheme(Scheme scheme) {
    change([&](app::Settings& settings) { settings.theme = static_cast<app::Theme>(scheme); });
}

void Preferences::setSidebarOpen(bool open) {
    change([&](app::Settings& settings) { settings.sidebarOpen = open; });
}

void Preferences::setIdleMinutes(int minutes) {
    change([&](app::Settings& settings) { settings.idleMinutes = minutes; });
}

void Preferences::setSavedStatesGib(int size) {
    change([&](app::Settings& settings) { settings.savedStatesGib = size; });
}

void Preferences::setPictureDetail(int detail) {
    change([&](app::Settings& settings) { settings.pictureDetail = static_cast<Detail>(detail); });
}

// On the worker, because reaching the bus blocks. The slot runs on this object's thread.
void Preferences::watchPortal() {
    QDBusConnection bus = QDBusConnection::sessionBus();
    if (!bus.isConnected()) return;
    bus.connect(kPortal, kPortalPath, kPortalSettings, "SettingChanged", {kAppearance, kColorScheme}, {}, this,
                SLOT(onPortalMessage(QDBusMessage)));
    QDBusMessage read = QDBusMessage::createMethodCall(kPortal, kPortalPath, kPortalSettings, "Read");
    read << kAppearance << kColorScheme;
    bus.callWithCallback(read, this, SLOT(onPortalMessage(QDBusMessage)));
}

// The reply and the signal both end with the value, wrapped once or twice.
void Preferences::onPortalMessage(const QDBusMessage& message) {
    if (message.arguments().isEmpty()) return;
    QVariant scheme = message.arguments().constLast();
    while (scheme.metaType() == QMetaType::fromType<QDBusVariant>()) scheme = scheme.value<QDBusVariant>().variant();
    systemIsDark_ = scheme.toUInt() == kPrefersDark;
    emit changed();
}

void Preferences::showProblem(const std::string& problem) {
    problem_ = QString::fromStdString(problem);
    emit changed();
}

}  // namespace dray::ui
