#include <QClipboard>
#include <QDesktopServices>
#include <QGuiApplication>

#include "app/settings/folders.h"
#include "tests/support/fake_engine.h"
#include "tests/support/tiny_model.h"
#include "tests/ui/user.h"

namespace window_test {

using namespace dray;
using namespace dray::test;

// Conversations in the real window, on a scripted engine.
class WindowTest : public QObject {
    Q_OBJECT

public slots:
    void recordLink(const QUrl& link) { opened_ << link; }

private:
    void start() {
        user_.reset();
        user_ = std::make_unique<User>(std::make_unique<FakeEngine>(*script_));
    }

    std::unique_ptr<Folder> home_;
    std::unique_ptr<Script> script_;
    std::unique_ptr<User> user_;
    QList<QUrl> opened_;

private slots:
    void init() {
        failOnQmlWarnings();
        home_ = std::make_unique<Folder>();
        script_ = std::make_unique<Script>();
        qputenv("DRAY_HOME", home_->path().c_str());
        qputenv("HF_HUB_CACHE", home_->path().c_str());
        app::saveSettings(app::settingsFile(), {.lastModel = tinyLlama().write(*home_ / "Tiny.gguf").string()});
        start();
    }

    void cleanup() {
        script_->release();
        user_.reset();
    }

    void enterSendsAndShiftEnterBreaksTheLine() {
        QCOMPARE(user_->window().title(), "Dray");
        user_->sends("  ");
        QVERIFY(user_->find("Stop") == nullptr);
        user_->presses(Qt::Key_A, Qt::ControlModifier);
        user_->types("**one**");
        user_->presses(Qt::Key_Return, Qt::ShiftModifier);
        user_->sends("<b>two</b>");
        QVERIFY(user_->sees("Hello there."));
        QVERIFY(user_->sees("**one**\n<b>two</b>"));
        QVERIFY(script_->lastPrompt().at(0).text == "**one**\n<b>two</b>");
        QCOMPARE(user_->draft(), "");
        QVERIFY(user_->sees("~2.0 tokens/s · 2 tokens · first in"));
        QVERIFY(user_->sees("4 of 4k"));
        QVERIFY(user_->window().title().endsWith("Dray"));
    }

    void anInputMethodsEnterDoesNotSend() {
        user_->types("a");
        QInputMethodEvent composing("ni", {});
        QCoreApplication::sendEvent(QGuiApplication::focusObject(), &composing);
        user_->presses(Qt::Key_Return);
        QInputMethodEvent committed;
        committed.setCommitString("你");
        QCoreApplication::sendEvent(QGuiApplication::focusObject(), &committed);
        QCOMPARE(user_->draft(), "a你");
        QVERIFY(user_->find("Stop") == nullptr);
        QVERIFY(user_->clicks("Send"));
        QVERIFY(user_->sees("Hello there."));
    }

    void stopIsAtOnceInEveryPhase_data() {
        QTest::addColumn<QString>("shown");
        QTest::newRow("loading") << "Loading the model";
        QTest::newRow("reading") << "10 of 40 tokens";
        QTest::newRow("writing") << "Hello";
    }

    // The engine ignores the stop for as long as the test likes, and the window is idle as the click returns.
    void stopIsAtOnceInEveryPhase() {
        QFETCH(const QString, shown);
        const std::string_view phase = QTest::currentDataTag();
        script_->deaf = true;
        script_->holdLoading = phase == "loading";
        script_->holdReading = phase == "reading";
        script_->piecesAllowed = 1;
        user_->sends("Keep me");
        QVERIFY(user_->sees(shown));
        QVERIFY(user_->clicks("Stop"));
        QVERIFY(user_->find("Stop") == nullptr && user_->find("Send") != nullptr);
        QVERIFY(user_->sees("~Stopped"));

        script_->release();
        QVERIFY(user_->clicks("Regenerate"));
        QVERIFY(user_->sees("Hello there."));
        QVERIFY(script_->lastPrompt().at(0).text == "Keep me");
    }

    void aReplyFromDiskShowsItsRateAndHits() {
        script_->diskUse = DiskUse{.bytesRead = 3 << 20, .secondsReading = 1.5, .hits = 3, .misses = 5};
        script_->holdReading = true;
        script_->piecesAllowed = 1;
        user_->sends("Go");
        QVERIFY(user_->sees("~3.0 MiB read at 2.0 MiB/s · 38% of experts were in memory"));
        script_->holdReading = false;
        QVERIFY(user_->sees("Hello") && user_->sees("~Running from disk"));
        script_->release();
        QVERIFY(user_->sees("Hello there."));
        QTRY_VERIFY(user_->find("~Running from disk") == nullptr);

        user_->types("And");
        QTRY_COMPARE(script_->preparationsBegun, 1);
    }

    void markdownStreamsIntoBlocks() {
        script_->say({"## Plan\n\nSome **bo", "ld** <img src=\"http://127.0.0.1:1/x\">\n\n1. first\n\n> said\n\n",
                      "|k|v|\n|---|---|\n|left|right|\n\n```py\nif a:\n\tb", "(\"<i>\")\n```\n"},
                     {"Let me ", "see."});
        script_->piecesAllowed = 1;
        user_->sends("Go");
        QVERIFY(user_->sees("~Thinking for"));
        script_->piecesAllowed = 3;
        QVERIFY(user_->sees("Some **bo"));
        const QQuickItem* heading = user_->find("Plan");
        script_->release();
        for (const char* text :
             {"Some bold <img src=\"http://127.0.0.1:1/x\">", "1.", "first", "said", "right", "py"}) {
            QVERIFY(user_->sees(text));
        }
        QVERIFY(user_->sees("Regenerate"));
        QCOMPARE(user_->find("Plan"), heading);

        QVERIFY(user_->clicks("Copy the code"));
        QCOMPARE(QGuiApplication::clipboard()->text(), "if a:\n\tb(\"<i>\")");
        QVERIFY(user_->clicks("Copy the reply"));
        QVERIFY(QGuiApplication::clipboard()->text().startsWith("## Plan\n\nSome **bold**"));
        QVERIFY(user_->find("Let me see.") == nullptr);
        QVERIFY(user_->clicks("~Thought for"));
        QVERIFY(user_->clicks("Let me see."));
        user_->types("on we go");
        QCOMPARE(user_->draft(), "on we go");
    }

    void aLinkOpensOnlyOnAClick() {
        QDesktopServices::setUrlHandler("https", this, "recordLink");
        const std::string words = QString("long link ").repeated(9).trimmed().toStdString();
        script_->say({"[" + words + "](https://example.invalid/a%20b)"});
        user_->sends("Go");
        QVERIFY(user_->pointsAt("~long link"));
        QVERIFY(user_->sees("https://example.invalid/a%20b"));
        QVERIFY(opened_.isEmpty());
        QVERIFY(user_->clicks("~long link"));
        QCOMPARE(opened_, {QUrl("https://example.invalid/a%20b")});
        QDesktopServices::unsetUrlHandler("https");
    }

    void versionsLieUnderArrows() {
        user_->sends("Hi");
        QVERIFY(user_->sees("Regenerate"));
        script_->say({"Another."});
        QVERIFY(user_->clicks("Regenerate"));
        QVERIFY(user_->sees("2 / 2") && user_->sees("Another."));
        QVERIFY(user_->clicks("Previous version"));
        QVERIFY(user_->sees("1 / 2") && user_->sees("Hello there."));
        QVERIFY(user_->clicks("Next version"));
        QVERIFY(user_->sees("Another.") && user_->stopsSeeing("Hello there."));
    }

    void theStreamIsFollowedOnlyFromTheBottom() {
        std::vector<std::string> paragraphs;
        for (int i = 1; i <= 120; ++i) paragraphs.push_back("Line " + std::to_string(i) + "\n\n");
        script_->say(paragraphs);
        script_->piecesAllowed = 60;
        user_->sends("Go");
        QVERIFY(user_->sees("Line 60"));
        user_->turnsWheel(5);
        QVERIFY(user_->sees("Line 45") && user_->sees("Jump to the end"));
        const QPointF place = user_->find("Line 45")->mapToScene({});
        script_->release();
        QVERIFY(user_->sees("Send"));
        QTest::qWait(100);  // for the last rows, which cannot be seen from here
        QVERIFY(user_->pointsAt("Line 45"));
        QCOMPARE(user_->find("Line 45")->mapToScene({}), place);
        QVERIFY(user_->clicks("Jump to the end"));
        QVERIFY(user_->sees("Line 120") && user_->sees("Regenerate"));
    }

    void aReplyGoesOnInTheBackground() {
        script_->piecesAllowed = 1;
        user_->sends("First chat");
        QVERIFY(user_->sees("Hello"));
        user_->types("a draft");
        user_->presses(Qt::Key_N, Qt::ControlModifier);
        QVERIFY(user_->stopsSeeing("Hello") && user_->sees("Replying"));
        QCOMPARE(user_->draft(), "");
        user_->sends("Second chat");
        QVERIFY(user_->sees("Waiting for an earlier reply"));
        script_->release();
        QVERIFY(user_->stopsSeeing("Replying"));
        QVERIFY(user_->clicks("First chat"));
        QVERIFY(user_->sees("Hello there."));
        QCOMPARE(user_->draft(), "a draft");
    }

    void aReplyThatWasCutOffSaysSo() {
        script_->piecesAllowed = 1;
        user_->sends("Before");
        QVERIFY(user_->sees("Hello"));
        start();
        QVERIFY(user_->clicks("Before"));
        QVERIFY(user_->sees("Hello") && user_->sees("~Interrupted"));
    }

    void aFailureOffersItsRemedy() {
        script_->failOnce(Fault::Io, "The disk <b>went</b> away.");
        user_->sends("Hi");
        QVERIFY(user_->sees("The disk <b>went</b> away."));
        QVERIFY(user_->clicks("Try again"));
        QVERIFY(user_->sees("Hello there.") && user_->stopsSeeing("~The disk"));

        QVERIFY(user_->clicks("Model") && user_->sees("~1.0 of 4.0 GiB"));
        QVERIFY(user_->clicks("Unload") && user_->sees("Not loaded"));
        DRAY_EVENTUALLY(!script_->loaded);
    }

    void aDamagedHistoryIsExplained() {
        user_.reset();
        writeFile(app::historyFile(), "This is no database.");
        start();
        QVERIFY(user_->sees("~history.sqlite is damaged"));
        user_->sends("Hi");
        QVERIFY(user_->sees("Hello there."));
    }

    void themeSidebarAndSizeAreRemembered() {
        QVERIFY(user_->clicks("Light theme"));
        QVERIFY(user_->window().color().lightness() > 200);
        QVERIFY(user_->clicks("Dark theme") && user_->clicks("Hide the sidebar"));
        user_->window().resize(1000, 600);
        DRAY_EVENTUALLY(user_->window().contentItem()->width() == 1000);
        start();
        QVERIFY(user_->window().color().lightness() < 50);
        QCOMPARE(user_->window().size(), QSize(1000, 600));
        QVERIFY(user_->clicks("Show the sidebar") && user_->sees("Dark theme"));
        user_->window().resize(720, 480);
        QVERIFY(user_->stopsSeeing("Dark theme"));
    }
};

QTEST_MAIN(WindowTest)

}  // namespace window_test

#include "window_test.moc"
