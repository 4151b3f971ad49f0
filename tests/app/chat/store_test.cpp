#include <sys/resource.h>

#include <QScopeGuard>
#include <csignal>

#include "tests/app/chat/services.h"
#include "tests/app/history/samples.h"

namespace store_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;

bool isSaved(ConversationStore& store) {
    const auto saved = std::make_shared<bool>(false);
    store.whenSaved([saved] { *saved = true; });
    return QTest::qWaitFor([&] { return *saved; }, kPatience) && store.problem().empty();
}

// Nothing until it has ended.
struct Ending {
    std::optional<std::string> problem;
    ImportReport report;
    double fraction = 0;
};

bool imports(ConversationStore& store, const std::filesystem::path& file, Ending& ending,
             const std::stop_token& stop = {}) {
    ending = {};
    store.importFrom(
        file, stop, [&](int64_t done, int64_t total) { ending.fraction = double(done) / double(total); },
        [&](const ImportReport& report, const std::string& problem) { ending = {problem, report, ending.fraction}; });
    return QTest::qWaitFor([&] { return ending.problem.has_value(); }, kPatience) && ending.problem == "";
}

bool exportsAll(ConversationStore& store, const std::filesystem::path& file) {
    std::optional<std::string> problem;
    store.exportTo({}, file, [&](const std::string& given) { problem = given; });
    return QTest::qWaitFor([&] { return problem.has_value(); }, kPatience) && problem == "";
}

class StoreTest : public QObject {
    Q_OBJECT

    const Folder home_;

private slots:
    void initTestCase() { qputenv("DRAY_HOME", home_.path().c_str()); }

    void theListAndDraftsSurviveARestart() {
        const Folder folder;
        History(folder / "h").save(sampleTree());
        Draft draft{"Half a thought"};
        Id begun;
        {
            ConversationStore store(folder / "h");
            DRAY_EVENTUALLY(store.listed());
            store.setSettings("", {.systemPrompt = "Rhyme."});
            begun = store.create("New");
            store.add(begun, "", {said("", "", "Hi")});
            store.moveToFolder(begun, "Work");
            store.rename("c", "Renamed");
            store.setPinned("c", false);
            store.addFolder("Empty");
            store.renameFolder("Work", "Play");
            Hold hold = store.attachments().add("abc");
            draft.attachments = {{Part::Kind::Document, "abc", {hold.hash, "a.txt"}}};
            store.setDraft("c", draft);
            store.release(std::move(hold));
        }
        ConversationStore store(folder / "h");
        store.open(begun);
        DRAY_EVENTUALLY(store.find(begun) != nullptr);
        QVERIFY((store.folders() == std::vector<std::string>{"Empty", "Play"}));
        QVERIFY((store.list()[1] == ConversationSummary{"c", "Renamed", 5, 4, false, "Play"}));
        QVERIFY(store.list()[0].folder == "Play" && store.settingsOf(begun).systemPrompt == "Rhyme.");
        QVERIFY(store.draftOf("c") == draft);
        const std::filesystem::path attached = store.attachments().original(draft.attachments[0].attachment.hash);
        QVERIFY(std::filesystem::exists(attached));
        store.setDraft("c", {});
        QVERIFY(isSaved(store) && !std::filesystem::exists(attached));
    }

    void aChangeMadeWhileAChatOpensIsKept() {
        const Folder folder;
        History(folder / "h").save(sampleTree());
        ConversationStore store(folder / "h");
        DRAY_EVENTUALLY(store.listed());
        store.showBranch("c", "a");
        store.rename("c", "Renamed");
        DRAY_EVENTUALLY(store.find("c") != nullptr);
        QVERIFY(isSaved(store));
        const Conversation stored = *History(folder / "h").load("c");
        QVERIFY(stored.title == "Renamed" && stored.leaf == "r" && stored == *store.find("c"));
    }

    void aDeletedChatCanBeRestoredForThirtyDays() {
        const Folder folder;
        History history(folder / "h");
        history.save(sampleTree());
        history.save({.id = "expired", .removedAt = now() - kRestorableFor - 1});
        ConversationStore store(folder / "h");
        DRAY_EVENTUALLY(store.listed());
        store.remove("c");
        QVERIFY(store.list().empty() && store.removed().size() == 1 && isSaved(store));
        QVERIFY(history.list().empty() && !history.load("expired"));
        store.restore("c");
        QVERIFY(store.list().size() == 1 && isSaved(store) && history.load("c") == sampleTree());
        store.purge("c");
        QVERIFY(store.list().empty() && isSaved(store) && !history.load("c"));
    }

    void whatAnotherProcessWritesAppearsAndSparesALiveReply() {
        const Folder folder;
        Services services(folder / "h");
        services.script.piecesAllowed = 1;
        services.send("Hi");
        DRAY_EVENTUALLY(services.last().text() == "Hello");
        const Id reply = services.last().id;
        QVERIFY(isSaved(services.store));
        History other(folder / "h");
        other.save(sampleTree());
        other.amend(services.id, [](Conversation& chat) {
            chat.title = "Theirs";
            chat.messages = {said("x", "", "Another start")};
        });
        DRAY_EVENTUALLY(services.store.list().size() == 2 && services.store.find(services.id)->title == "Theirs");
        QVERIFY(services.store.find(services.id)->find("x") != nullptr && services.last().status == Status::Streaming);
        services.script.release();
        QVERIFY(services.settles() && isSaved(services.store));
        QVERIFY(other.load(services.id) == *services.store.find(services.id));
        QVERIFY(other.load(services.id)->find(reply)->text() == "Hello there.");
    }

    void onlyTheLatestSearchIsAnswered() {
        const Folder folder;
        ConversationStore store(folder / "h");
        store.add(store.create("Title"), "", {said("", "", "green tea")});
        std::string answers;
        for (const char* text : {"green", "tea"}) {
            store.search(text, [&](const std::vector<ChatHit>& hits) { answers += hits.at(0).match; });
        }
        DRAY_EVENTUALLY(!answers.empty());
        QVERIFY(answers == "tea");
    }

    void anImportBringsBackADeletedChat() {
        const Folder folder;
        History(folder / "h").save(sampleTree());
        ConversationStore store(folder / "h");
        DRAY_EVENTUALLY(store.listed());
        QVERIFY(exportsAll(store, folder / "all.json"));
        store.remove("c");
        Ending ending;
        const std::stop_source stopped;
        stopped.request_stop();
        QVERIFY(!imports(store, folder / "all.json", ending, stopped.get_token()) && store.list().empty());
        QVERIFY(imports(store, folder / "all.json", ending));
        QVERIFY(ending.report == ImportReport{.updated = 1} && ending.fraction == 1 && store.list().size() == 1);
        store.open("c");
        DRAY_EVENTUALLY(store.find("c") != nullptr);
        QVERIFY(*store.find("c") == sampleTree());
    }

    void chatsCanBeExportedWhileTheHistoryIsDamaged() {
        const Folder folder;
        writeFile(folder / "h", "This is no database.");
        ConversationStore store(folder / "h");
        store.add(store.create("Title"), "", {said("", "", "Keep this")});
        QVERIFY(exportsAll(store, folder / "all.md"));
        DRAY_VERIFY_CONTAINS(readFile(folder / "all.md"), "Keep this");
        Ending ending;
        QVERIFY(!imports(store, dataPath("exchange/chatgpt.json"), ending));
        DRAY_VERIFY_CONTAINS(*ending.problem, "is damaged");
        QVERIFY(readFile(folder / "h") == "This is no database.");
    }

    void whatADiskRefusesIsSavedOnceItHasRoom() {
        const Folder folder;
        History(folder / "h").save(sampleTree());
        ConversationStore store(folder / "h");
        DRAY_EVENTUALLY(store.listed());
        const std::string before = readFile(folder / "h");
        const Id id = store.create("Long");
        {
            rlimit usual{};
            getrlimit(RLIMIT_FSIZE, &usual);
            const rlimit tight{256 << 10, usual.rlim_max};
            std::signal(SIGXFSZ, SIG_IGN);
            setrlimit(RLIMIT_FSIZE, &tight);
            const auto makeRoom = qScopeGuard([&] { setrlimit(RLIMIT_FSIZE, &usual); });
            store.add(id, store.add(id, "", {said("", "", std::string(1 << 20, 'x'))}), {said("", "", "And more")});
            store.rename("c", "Renamed");
            QVERIFY(!isSaved(store));
            DRAY_VERIFY_ERROR(store.attachments().add(std::string(1 << 20, 'x')), "free space");
            QVERIFY(!exportsAll(store, folder / "all.json") && !std::filesystem::exists(folder / "all.json"));
        }
        QVERIFY(store.problem().find("free space") != std::string::npos);
        QVERIFY(readFile(folder / "h") == before && store.list().size() == 2);
        DRAY_EVENTUALLY(store.problem().empty());
        const History history(folder / "h");
        QVERIFY(history.load(id) == *store.find(id) && history.load("c")->title == "Renamed");
    }
};

QTEST_GUILESS_MAIN(StoreTest)

}  // namespace store_test

#include "store_test.moc"
