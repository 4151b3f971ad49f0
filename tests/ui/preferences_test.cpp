#include "ui/models/preferences.h"

#include <QDBusConnection>
#include <QDBusVariant>
#include <QProcess>
#include <QScopeGuard>

#include "tests/support/patience.h"
#include "tests/support/support.h"

namespace preferences_test {

using namespace dray::test;
using dray::ui::Preferences;

// The desktop portal of a desktop that prefers dark.
class Portal : public QObject {
    Q_OBJECT
    Q_CLASSINFO("D-Bus Interface", "org.freedesktop.portal.Settings")

public slots:
    // NOLINTNEXTLINE(readability-identifier-naming): the portal's name for it
    QDBusVariant Read(const QString&, const QString& key) {
        return QDBusVariant(QVariant::fromValue(QDBusVariant(key == "color-scheme" ? 1U : 0U)));
    }
};

class PreferencesTest : public QObject {
    Q_OBJECT

private slots:
    void theDesktopIsFollowedUnlessTheUserChooses() {
        QProcess daemon;
        daemon.start("dbus-daemon", {"--session", "--nofork", "--print-address"});
        if (!daemon.waitForReadyRead()) QSKIP("dbus-daemon is not installed.");
        const auto endDaemon = qScopeGuard([&] {
            daemon.terminate();
            daemon.waitForFinished();
        });
        const QByteArray address = daemon.readLine().trimmed();
        qputenv("DBUS_SESSION_BUS_ADDRESS", address);
        Portal portal;
        const QString path = "/org/freedesktop/portal/desktop";
        QDBusConnection bus = QDBusConnection::connectToBus(address, "portal");
        QVERIFY(bus.registerObject(path, &portal, QDBusConnection::ExportAllSlots));
        QVERIFY(bus.registerService("org.freedesktop.portal.Desktop"));
        const auto announce = [&](unsigned scheme) {
            return bus.send(QDBusMessage::createSignal(path, "org.freedesktop.portal.Settings", "SettingChanged")
                            << "org.freedesktop.appearance" << "color-scheme"
                            << QVariant::fromValue(QDBusVariant(scheme)));
        };

        const Folder folder;
        Preferences preferences(folder / "settings.json");
        DRAY_EVENTUALLY(preferences.dark());
        QVERIFY(announce(2));
        DRAY_EVENTUALLY(!preferences.dark());
        preferences.setScheme(Preferences::Dark);
        QVERIFY(preferences.dark());
    }
};

QTEST_MAIN(PreferencesTest)

}  // namespace preferences_test

#include "preferences_test.moc"
