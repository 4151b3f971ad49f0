#include <QDBusConnection>

#include "tests/ui/visit.h"

namespace notification_test {

using namespace dray;
using namespace dray::test;

// The desktop's side, on the test's own bus.
class Notifications : public QObject {
    Q_OBJECT
    Q_CLASSINFO("D-Bus Interface", "org.freedesktop.Notifications")

public:
    QStringList shown;
    QList<uint> closed;

    // NOLINTBEGIN(readability-identifier-naming): the specification names these
public slots:
    uint Notify(const QString&, uint, const QString&, const QString& title, const QString& body, const QStringList&,
                const QVariantMap&, int) {
        shown << title + ": " + body;
        return 7;
    }
    void CloseNotification(uint id) { closed << id; }

signals:
    void ActionInvoked(uint id, const QString& action);
    // NOLINTEND(readability-identifier-naming)
};

class NotificationTest : public QObject {
    Q_OBJECT

private slots:
    void onlyASlowReplyInTheBackgroundIsAnnounced() {
        Notifications desktop;
        QDBusConnection bus = QDBusConnection::connectToBus(QDBusConnection::SessionBus, "desktop");
        QVERIFY(bus.registerObject("/org/freedesktop/Notifications", &desktop, QDBusConnection::ExportAllContents));
        QVERIFY(bus.registerService("org.freedesktop.Notifications"));

        Visit user;
        user->sends("Quick");
        user->presses(Qt::Key_N, kControl);
        QVERIFY(user->stopsSeeing("Replying"));
        user.script.say({"Use ", "<b>tags</b>."});
        user.script.piecesAllowed = 1;
        user->sends("Slow");
        user->presses(Qt::Key_N, kControl);
        QTest::qWait(10'100);  // which makes it slow
        user.script.release();
        DRAY_EVENTUALLY(!desktop.shown.isEmpty());
        QCOMPARE(desktop.shown, QStringList{"Slow: Use &lt;b&gt;tags&lt;/b&gt;."});

        const auto clickedAndClosed = [&] {
            emit desktop.ActionInvoked(7, "default");
            return desktop.closed.contains(7);
        };
        DRAY_EVENTUALLY(clickedAndClosed());
        QVERIFY(user->sees("Use <b>tags</b>."));
    }
};

QTEST_MAIN(NotificationTest)

}  // namespace notification_test

#include "notification_test.moc"
