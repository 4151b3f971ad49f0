#include "tests/ui/visit.h"

namespace sidebar_window_test {

using namespace dray;
using namespace dray::test;

namespace {

bool hasChat(Visit& user, const QString& title, const std::string& reply = "Yes.") {
    const bool answered = user.hears(title, reply);
    user->presses(Qt::Key_N, kControl);
    return answered && user->stopsSeeing("Regenerate");
}

bool picks(Visit& user, const QString& row, const QString& action) {
    return user->pointsAt(row) && user->clicks("Actions") && user->clicks(action);
}

}  // namespace

// Finding, arranging, deleting and exchanging chats.
class SidebarWindowTest : public QObject {
    Q_OBJECT

private slots:
    void namesPinsAndFoldersLast() {
        Visit user;
        QVERIFY(hasChat(user, "Apples") && hasChat(user, "Pears") && hasChat(user, "Plums") && user->sees("Today"));
        QVERIFY(picks(user, "Apples", "Rename") && user->sees("Title"));
        user->sends("<b>Cider</b>");
        QVERIFY(picks(user, "<b>Cider</b>", "Pin") && user->sees("Pinned"));
        QVERIFY(picks(user, "Pears", "Move to a folder") && user->clicks("New folder…") && user->sees("Name"));
        user->sends("Orchard");
        QVERIFY(user->dragsOnto("Plums", "Orchard") && user->stopsSeeing("Today"));
        QVERIFY(user->clicks("Orchard") && user->stopsSeeing("Plums"));

        user.restart();
        QVERIFY(user->sees("Pinned") && user->sees("<b>Cider</b>") && user->find("Pears") == nullptr);
        QVERIFY(picks(user, "Orchard", "Remove, but keep its chats") && user->sees("Pears") && user->sees("Plums"));
    }

    void noKeyLosesAChat() {
        Visit user;
        QVERIFY(hasChat(user, "Precious"));
        user->presses(Qt::Key_F6);
        user->presses(Qt::Key_Backspace);
        QVERIFY(user->find("Precious") != nullptr);
        user->presses(Qt::Key_Delete);
        QVERIFY(user->stopsSeeing("Precious") && user->clicks("Undo") && picks(user, "Precious", "Delete"));
        QVERIFY(user->sees("Your chats will be listed here."));

        user.restart();
        QVERIFY(user->clicks("More") && user->clicks("Recently deleted") && user->clicks("Restore Precious"));
        QVERIFY(user->clicks("Close") && user->clicks("Precious") && user->sees("Yes."));
        user->presses(Qt::Key_D, kControlShift);
        user->presses(Qt::Key_H, kControlShift);
        QVERIFY(user->clicks("Delete Precious for good") && user->clicks("Delete for good") &&
                user->sees("~Nothing is here"));
    }

    void aSearchJumpsToTheMessage_data() {
        QTest::addColumn<QString>("query");
        QTest::newRow("accents") << "CREME brulee";
        QTest::newRow("Chinese") << "北京";
        QTest::newRow("Japanese") << "ラーメン";
    }

    void aSearchJumpsToTheMessage() {
        QFETCH(const QString, query);
        Visit user;
        const std::string padding = QString("Line\n\n").repeated(60).toStdString();
        const QString sought = "Crème brûlée, 我在北京吃饭, 東京でラーメンを食べた";
        QVERIFY(user.hears("Food", padding + sought.toStdString() + "\n\n" + padding));
        user.script.say({"Another version."});
        QVERIFY(user->clicks("Regenerate") && user->sees("2 / 2") && hasChat(user, "Drink"));

        user->presses(Qt::Key_K, kControl);
        user->types("\"nothing* OR");
        QVERIFY(user->sees("No chat matches."));
        user->replaces(query);
        QVERIFY(user->clicks("~Food: ") && user->sees("Found here") && user->sees(sought));
    }

    void anExportImportsOnceIntoAnotherHistory() {
        const Folder elsewhere;
        const QString file = QString::fromStdString((elsewhere / "all.json").string());
        {
            Visit user;
            QVERIFY(hasChat(user, "Travels", "To *Rome*.") && picks(user, "Travels", "Export as Markdown…"));
            QVERIFY(user->picksFile(file + ".md") && user->sees("~Exported to") && user->clicks("Dismiss"));
            DRAY_VERIFY_CONTAINS(readFile(elsewhere / "all.json.md"), "To *Rome*.");
            QVERIFY(user->clicks("More") && user->clicks("Export all as JSON…") && user->picksFile(file) &&
                    user->sees("~Exported to"));
        }
        Visit user;
        for (const char* outcome : {"~1 added", "~1 already here"}) {
            user->presses(Qt::Key_I, kControlShift);
            QVERIFY(user->picksFile(file) && user->sees(outcome));
        }
        QCOMPARE(user->screen().count("Travels"), 1);
        QVERIFY(user->clicks("Travels") && user->sees("To Rome."));

        writeFile(elsewhere / "all.json", "[{\"title\": ");
        user->presses(Qt::Key_I, kControlShift);
        QVERIFY(user->picksFile(file) && user->sees("~all.json"));
    }

    void whatAnotherProgramWritesAppears() {
        Visit user;
        const app::Message note{.id = app::newId(), .parts = {{app::Part::Kind::Text, "Typed in a terminal"}}};
        QVERIFY(user->sees("Your chats will be listed here."));
        app::History(app::historyFile()).save({app::newId(), "From outside", app::now(), note.id, {note}});
        QVERIFY(user->clicks("From outside") && user->sees("Typed in a terminal"));
    }

    void theShortcutsAreListedAndWork() {
        Visit user;
        QVERIFY(hasChat(user, "Older", "First.") && hasChat(user, "Newer", "Second."));
        user->presses(Qt::Key_F1);
        QVERIFY(user->sees("Next chat: Alt+Down") && user->sees("Copy the last reply: Ctrl+Shift+C"));
        user->presses(Qt::Key_Escape);
        QVERIFY(user->stopsSeeing("Keyboard shortcuts"));
        user->presses(Qt::Key_Down, Qt::AltModifier);
        user->presses(Qt::Key_Down, Qt::AltModifier);
        QVERIFY(user->sees("First."));
        user->presses(Qt::Key_C, kControlShift);
        QCOMPARE(copied(), "First.");
    }
};

QTEST_MAIN(SidebarWindowTest)

}  // namespace sidebar_window_test

#include "sidebar_window_test.moc"
