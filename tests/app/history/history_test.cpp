#include "app/history/history.h"

#include <thread>

#include "app/history/schema.h"
#include "inference/core/json.h"
#include "tests/app/history/samples.h"
#include "tests/support/support.h"

namespace history_test {

using namespace dray::app;
using namespace dray::test;

namespace {

void execute(const std::filesystem::path& file, const char* sql) {
    Database database(file);
    database.beginWriting();
    database.execute(sql);
}

}  // namespace

class HistoryTest : public QObject {
    Q_OBJECT

private slots:
    void anAttachmentLastsWhileAnythingHasIt() {
        const Folder folder;
        const Attachments attachments(folder / "h.sqlite");
        History history(folder / "h.sqlite");
        const std::string hash = attachments.add("abc").hash;
        QVERIFY(hash == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");  // from FIPS 180
        for (const char* id : {"one", "two"}) history.save(showing(id, hash));
        QVERIFY(history.load("one") == showing("one", hash));
        history.purge("one");
        QVERIFY(dray::readTextFile(attachments.original(hash)) == "abc");
        {
            const Hold draft = attachments.add("abc");
            history.purge("two");
            QVERIFY(std::filesystem::exists(attachments.original(hash)));
        }
        history.save(showing("three", hash));
        history.purge("three");
        QVERIFY(!std::filesystem::exists(attachments.folder() / hash));
    }

    void aNewHistoryLeavesAnOldOnesAttachments() {
        const Folder folder;
        const Attachments attachments(folder / "h.sqlite");
        const std::string hash = attachments.add("abc").hash;
        const History history(folder / "h.sqlite");
        QVERIFY(std::filesystem::exists(attachments.original(hash)));
    }

    void everyFieldComesBack() {
        const Folder folder;
        History(folder / "new/history.sqlite").save(sampleTree());
        const History history(folder / "new/history.sqlite");
        QVERIFY(history.load("c") == sampleTree());
        QVERIFY(!history.load("other"));
    }

    void treesAreWalked() {
        const Conversation conversation = sampleTree();
        std::string branch;
        for (const Message* message : conversation.branchTo("r")) branch += message->id;
        QVERIFY(branch == "qar");
        QCOMPARE(conversation.childrenOf("q").size(), 2);
        QVERIFY(conversation.newestUnder("a") == "r");
        QVERIFY(conversation.newestUnder("b") == "b");
    }

    void theListCountsEveryBranch() {
        const Folder folder;
        History history(folder / "h");
        history.save(sampleTree());
        history.save({"d", "Later", 9, "x", {said("x", "", "Hi")}});
        history.save({"c", "Renamed", 5, "r", {said("a", "q", "longer")}});
        const auto list = history.list();
        QCOMPARE(list.size(), 2);
        QVERIFY(list[0].title == "Later" && list[1].title == "Renamed");
        QCOMPARE(list[1].messages, 4);
        QVERIFY(history.load("c")->messages[1].text() == "longer");
    }

    void purgingLeavesNoText() {
        const Folder folder;
        {
            History history(folder / "h");
            history.save(sampleTree());
            history.save({"d", "Other", 9, "x", {said("x", "", "a secret")}});
            history.purge("d");
            while (history.tidy()) continue;
            QVERIFY(std::filesystem::is_empty(folder / "h-wal"));
            QCOMPARE(history.list().size(), 1);
        }
        QVERIFY(readFile(folder / "h").find("secret") == std::string::npos);
        QVERIFY(History(folder / "h").load("c") == sampleTree());
    }

    void aFailedSaveChangesNothing() {
        const Folder folder;
        History history(folder / "h");
        history.save(sampleTree());
        DRAY_VERIFY_ERROR(history.save({"c", "New", 6, "z", {said("y", "r", "1"), said("z", "none", "2")}}), "FOREIGN");
        QVERIFY(history.load("c") == sampleTree());
    }

    void severalMayMakeTheFileAtOnce() {
        const Folder folder;
        std::vector<std::string> errors(4);
        std::vector<std::jthread> writers;
        writers.reserve(errors.size());
        for (std::string& error : errors) {
            writers.emplace_back([&] { error = errorOf([&] { History(folder / "h").save({.id = newId()}); }); });
        }
        writers.clear();
        for (const std::string& error : errors) DRAY_VERIFY_CONTAINS(error, "(no error)");
        QCOMPARE(History(folder / "h").list().size(), errors.size());
    }

    void aFileThatCannotBeUsedIsExplainedAndUntouched_data() {
        QTest::addColumn<QString>("cause");
        QTest::newRow("newer") << "from a newer Dray";
        QTest::newRow("foreign") << "another program's database";
        QTest::newRow("truncated") << "is damaged";
        QTest::newRow("overwritten") << "is damaged";
        QTest::newRow("text") << "is damaged";
    }

    void aFileThatCannotBeUsedIsExplainedAndUntouched() {
        QFETCH(const QString, cause);
        const std::string_view kind = QTest::currentDataTag();
        const Folder folder;
        const auto file = folder / "h";
        History(file).save(sampleTree());
        std::string bytes = readFile(file);
        if (kind == "newer") execute(file, "PRAGMA user_version = 99");
        if (kind == "foreign") execute(file, "PRAGMA application_id = 1");
        if (kind == "truncated") writeFile(file, bytes.substr(0, bytes.size() / 2));
        if (kind == "overwritten") writeFile(file, bytes.replace(bytes.size() - 8192, 4096, 4096, 'x'));
        if (kind == "text") writeFile(file, "These are my notes.\n");

        const std::string before = readFile(file);
        DRAY_VERIFY_ERROR(History{file}, cause.toStdString());
        QVERIFY(readFile(file) == before);
    }

    void aFullDiskIsExplainedAndLosesNothing() {
        const Folder folder;
        History(folder / "h").save(sampleTree());
        const std::string before = readFile(folder / "h");
        {
            Database database(folder / "h");
            database.beginWriting();
            database.execute("PRAGMA max_page_count = 1");  // SQLite then fails as it does on a full disk
            const auto grow = [&] { database.execute("UPDATE parts SET text = hex(zeroblob(99999))"); };
            DRAY_VERIFY_ERROR(database.transact(Database::Access::Write, grow), "is full. Free some space");
        }
        QVERIFY(readFile(folder / "h") == before);
    }

    void migrationsBackUpFirstAndHappenWhollyOrNotAtAll() {
        const Folder folder;
        const auto file = folder / "h";
        History(file).save(sampleTree());
        const auto migrate = [&](const std::vector<Migration>& migrations) {
            Database database(file);
            prepareSchema(database, migrations);
        };
        const Migration retitle = "UPDATE conversations SET title = 'Second'";
        std::filesystem::create_directories(folder / "h.version-1/in the way");
        DRAY_VERIFY_ERROR(migrate({retitle}), "is as it was");
        std::filesystem::remove_all(folder / "h.version-1");
        DRAY_VERIFY_ERROR(migrate({retitle, "no SQL"}), "from version 1 to 3, and is as it was");
        QVERIFY(History(file).load("c") == sampleTree());

        migrate({retitle});
        QCOMPARE(Database(file).integerOf("SELECT title = 'Second' FROM conversations"), 1);
        DRAY_VERIFY_ERROR(History{file}, "from a newer Dray (version 2");
        QVERIFY(History(folder / "h.version-1").load("c") == sampleTree());
    }

    void titlesAreShort() {
        QVERIFY(titleFrom("\n  Why  is it?\nMore") == "Why is it?");
        QVERIFY(titleFrom(std::string(50, 'a') + " " + std::string(50, 'b')) == std::string(50, 'a') + "…");
        const std::string faces = "x" + QString("😀").repeated(100).toStdString();
        QVERIFY(titleFrom(faces) == "x" + QString("😀").repeated(29).toStdString() + "…");
    }
};

QTEST_GUILESS_MAIN(HistoryTest)

}  // namespace history_test

#include "history_test.moc"
