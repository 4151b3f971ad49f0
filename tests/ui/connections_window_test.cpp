#include <QTcpServer>
#include <csignal>
#include <future>

#include "tests/support/fake_endpoint.h"
#include "tests/ui/visit.h"

namespace connections_window_test {

using namespace dray;
using namespace dray::test;

// Remote engines, and sharing the window's model.
class ConnectionsWindowTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { std::signal(SIGPIPE, SIG_IGN); }

    void aConversationMovesToARemoteModelSurvivesADropAndComesBack() {
        FakeEndpoint endpoint;
        const QString address = QString::fromStdString(endpoint.address());
        Visit user;
        QVERIFY(user.hears("One", "Local"));
        QVERIFY(user->clicks("Settings") && user->reaches("Engine's address"));
        user->sends("127.0.0.1:1");
        QVERIFY(user->sees("~Cannot reach"));
        user->replaces(address);
        user->presses(Qt::Key_Return);
        QVERIFY(user->sees("Giant"));

        user.restart();
        QVERIFY(user->clicks("One"));
        QVERIFY(user->clicks("Model") && user->sees("On other machines") && user->clicks("Use Giant") &&
                user->sees("Remote"));
        endpoint.willReply({{saying("Half")}, FakeEndpoint::Ending::Dropped});
        user->sends("Two");
        QVERIFY(user->sees("~broke") && user->sees("Half"));
        endpoint.willReply({{saying(" and whole")}});
        QVERIFY(user->clicks("Continue the reply") && user->sees("Half and whole") && user->stopsSeeing("Stop"));
        QCOMPARE(endpoint.asked()["messages"].size(), 4);

        user->drops(user.home / "Tiny.gguf");
        QVERIFY(user->stopsSeeing("Remote") && user.hears("Three", "Back"));
        QCOMPARE(user.prompt(), "One|Local|Two|Half and whole|Three");
        QVERIFY(user->clicks("Settings") && user->reaches("Remove " + address) && user->clicks("~Remove http") &&
                user->stopsSeeing("Giant"));
    }

    void theSwitchSharesTheChosenModel() {
        Visit user;
        QTcpServer other;
        QVERIFY(other.listen(QHostAddress::LocalHost));
        const int port = other.serverPort();
        QVERIFY(user->clicks("Settings") && user->reaches("Port"));
        user->replaces(QString::number(port));
        user->presses(Qt::Key_Return);
        QVERIFY(user->clicks("~: Shared") && user->sees("~Choose another port"));
        other.close();
        user.restart();

        const auto ask = [port] {
            const auto answer = httplib::Client("127.0.0.1", port)
                                    .Post("/v1/chat/completions",
                                          R"({"messages": [{"role": "user", "content": "Hi"}]})", "application/json");
            return answer ? answer->body : "no answer";
        };
        auto asked = std::async(std::launch::async, ask);
        QTRY_VERIFY_WITH_TIMEOUT(asked.wait_for(std::chrono::seconds(0)) == std::future_status::ready, kPatience);
        DRAY_VERIFY_CONTAINS(asked.get(), "Hello there.");
        QVERIFY(user.hears("Mine", "Yours"));
        QCOMPARE(user.script.loads, 1);

        QVERIFY(user->clicks("Settings") && user->reaches("Copy address") && user->clicks("Copy address"));
        QCOMPARE(copied(), QString("http://127.0.0.1:%1/v1").arg(port));
        QVERIFY(user->clicks("~: Not shared") && user->stopsSeeing("Copy address"));
        QCOMPARE(ask(), "no answer");
    }
};

QTEST_MAIN(ConnectionsWindowTest)

}  // namespace connections_window_test

#include "connections_window_test.moc"
