// What spares a model from reading: states saved on disk, and reading while the user types.

#include "app/chat/local_engine.h"
#include "tests/app/chat/services.h"
#include "tests/support/tiny_model.h"

namespace reopening_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

class ReopeningTest : public QObject {
    Q_OBJECT

    fs::path history() const { return *folder_ / "history.sqlite"; }

    std::vector<fs::path> states() const {
        std::error_code absent;
        return {fs::directory_iterator(*folder_ / "states", absent), {}};
    }

    ChatRequest requestOf(const Id& conversation, uint64_t limit = kGiB) const {
        return {.messages = {{Role::User, conversation + std::string(200, '.')}},
                .settings = {.sampling = {.temperature = 0}, .maxTokens = 4},
                .keeping = StateKeeping{SavedStates(history()), conversation, limit, 0}};
    }

    // By an engine that has just started.
    Generation answer(const ChatRequest& request) const {
        LocalEngine engine;
        engine.load(model_, {.plan = {.devices = {"cpu"}}}, {});
        return engine.reply(request, {}, {});
    }

    static bool becomes(const std::atomic<int>& count, int wanted) {
        return QTest::qWaitFor([&] { return count == wanted; }, kPatience);
    }

    Folder models_;
    const fs::path model_ = tinyLlama().write(models_ / "m.gguf");
    std::optional<Folder> folder_;

private slots:
    void init() { folder_.emplace(); }

    void aReopenedConversationIsNotReadAgain() {
        const Generation first = answer(requestOf("../a"));
        QCOMPARE(first.reusedTokens, 0);
        QCOMPARE(states().size(), 1);
        QCOMPARE(fs::status(*folder_ / "states").permissions(), fs::perms::owner_all);
        QCOMPARE(answer(requestOf("../a")).reusedTokens, first.promptTokens - 1);

        writeFile(states()[0], std::string(100000, 'x'));
        const Generation again = answer(requestOf("../a"));
        QCOMPARE(again.reusedTokens, 0);
        QCOMPARE(again.tokens, first.tokens);
        QVERIFY(answer(requestOf("../a")).reusedTokens > 200);
    }

    void oneEngineGoesBackAndForth() {
        LocalEngine engine;
        engine.load(model_, {.plan = {.devices = {"cpu"}}}, {});
        for (const char* conversation : {"a", "b"})
            QVERIFY(engine.reply(requestOf(conversation), {}, {}).reusedTokens < 20);
        for (const char* conversation : {"a", "b"})
            QVERIFY(engine.reply(requestOf(conversation), {}, {}).reusedTokens > 200);
    }

    void theLongestUnusedMakeWay() {
        answer(requestOf("a"));
        const uint64_t limit = fs::file_size(states()[0]) * 5 / 2;
        for (const char* conversation : {"b", "a", "c"}) {
            QTest::qSleep(20);
            answer(requestOf(conversation, limit));
        }
        QCOMPARE(states().size(), 2);
        QVERIFY(answer(requestOf("a", limit)).reusedTokens > 0);
        QCOMPARE(answer(requestOf("b", limit)).reusedTokens, 0);
    }

    void nothingIsKeptWithoutRoomOrNeed() {
        answer(requestOf("a", 0));
        ChatRequest quick = requestOf("a");
        quick.keeping->leastSeconds = 1000;
        answer(quick);
        QVERIFY(states().empty());
        writeFile(*folder_ / "states", "in the way");
        QCOMPARE(answer(requestOf("a")).promptTokens, answer(quick).promptTokens);
    }

    void aStateGoesWithItsConversationOrTheSetting() {
        Services app(history());
        app.chat.setSavedStatesLimit(kGiB);
        app.send("Hi");
        QVERIFY(app.settles());
        QCOMPARE(app.script.lastRequest().keeping->conversation, app.id);
        answer(requestOf(app.id));
        answer(requestOf("other"));
        app.store.remove(app.id);
        app.store.purge(app.id);
        QTRY_COMPARE(states().size(), 1);
        QVERIFY(answer(requestOf("other")).reusedTokens > 0);
        app.chat.setSavedStatesLimit(0);
        QTRY_VERIFY(states().empty());
    }

    void aMessageWaitsForTheSystemPromptThatIsBeingRead() {
        Services app(history());
        app.store.setSettings({}, {.systemPrompt = "Be brief."});
        app.chat.expect({});
        app.slot.load();
        QTRY_COMPARE(app.slot.state(), ModelSlot::State::Ready);
        QCOMPARE(app.script.preparationsBegun, 0);

        app.script.holdPreparing = true;
        for (int key = 0; key < 5; ++key) app.chat.expect({});
        app.send("Hi");
        QTRY_COMPARE(app.chat.current()->reading.total, 30);
        app.script.release();
        QVERIFY(app.settles());
        QCOMPARE(app.script.preparationsBegun, 1);
        QCOMPARE(app.script.preparationsStopped, 0);
    }

    void readingGivesWayToAnotherPromptAndToAStop() {
        Services app(history());
        app.send("Hi");
        QVERIFY(app.settles());
        app.script.holdPreparing = true;
        app.chat.expect(app.id);
        QVERIFY(becomes(app.script.preparationsBegun, 1));
        app.chat.regenerate(app.id, app.last().id);
        QVERIFY(app.settles());
        QCOMPARE(app.script.preparationsStopped, 1);

        app.chat.expect(app.id);
        QVERIFY(becomes(app.script.preparationsBegun, 2));
        app.send("More");
        app.chat.stop(app.id);
        QVERIFY(becomes(app.script.preparationsStopped, 2));
    }

    void aModelWhoseFileFailedIsLoadedAnew() {
        Services app(history());
        app.script.plan = [](const PlanSettings&) { return Plan{.context = 4096, .diskBytes = kGiB}; };
        app.send("Hi");
        QVERIFY(app.settles());
        app.script.failOnce(Fault::Io, "m.gguf was cut short.");
        app.send("More");
        QVERIFY(app.settles());
        QCOMPARE(app.last().status, Status::Failed);
        QCOMPARE(app.last().text(), "Hello there.");
        app.chat.retry(app.id, app.last().id);
        QVERIFY(app.settles());
        QCOMPARE(app.last().status, Status::Complete);
        QCOMPARE(app.script.loads, 2);
    }
};

QTEST_GUILESS_MAIN(ReopeningTest)

}  // namespace reopening_test

#include "reopening_test.moc"
