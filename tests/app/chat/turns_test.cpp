#include "app/documents/document.h"
#include "app/planning/prompt_watch.h"
#include "tests/app/chat/services.h"

namespace turns_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;

std::string filler(int words) {
    std::string text = "word";
    for (int word = 1; word < words; ++word) text += " word";
    return text;
}

class TurnsTest : public QObject {
    Q_OBJECT

    const Folder home_;

    static bool answers(Services& services, const std::string& text) {
        services.send(text);
        return services.settles() && services.last().status == Status::Complete;
    }
    static void setContext(Services& services, int tokens) {
        services.script.plan = [=](const PlanSettings&) { return Plan{.context = tokens}; };
    }

private slots:
    void initTestCase() { qputenv("DRAY_HOME", home_.path().c_str()); }

    void editingAddsVersionsAndDeletingHides() {
        const Folder folder;
        Services services(folder / "h");
        const Part notes{Part::Kind::Document, "Notes.", {.name = "a.txt"}};
        services.id = services.chat.send("", "one", {notes});
        QVERIFY(services.settles());
        services.chat.edit(services.id, Id(services.last().parent), "two");
        QVERIFY(services.settles());
        QVERIFY((services.script.lastPrompt() == Prompt{{Role::User, withDocument("a.txt", "Notes.") + "two"}}));
        const Id question = services.last().parent;

        services.chat.edit(services.id, Id(services.last().id), "Mine");
        QVERIFY(services.last().edited && !services.chat.busy(services.id));
        services.chat.setDeleted(services.id, question, true);
        QVERIFY(answers(services, "three"));
        QVERIFY((services.script.lastPrompt() == Prompt{{Role::Assistant, "Mine"}, {Role::User, "three"}}));
        QCOMPARE(services.store.find(services.id)->messages.size(), 7U);
    }

    void aReplyIsContinuedByItsTokensOrElseByItsText() {
        const Folder folder;
        Services services(folder / "h");
        for (const char* model : {"first.gguf", "other.gguf"}) {
            QVERIFY(services.stopsMidReply());
            DRAY_EVENTUALLY(services.last().tokens.size() == 1);
            services.script.release();
            services.slot.choose(model);
            const Id reply = services.last().id;
            QVERIFY(services.chat.canContinue(services.id, reply));
            services.chat.continueReply(services.id, reply);
            QVERIFY(services.settles());
            QVERIFY(services.last().id == reply && services.last().text() == "Hello there.");
            QVERIFY(!services.chat.canContinue(services.id, reply));
            const GenerationSettings given = services.script.lastRequest().settings;
            QVERIFY(given.begunText == "Hello" && given.begun.size() == (model[0] == 'f' ? 1U : 0U));
        }
    }

    void stoppingOneConversationLetsTheNextBegin() {
        const Folder folder;
        Services services(folder / "h");
        services.script.holdReading = true;
        const Id first = services.chat.send("", "one");
        services.chat.send(first, "two");
        services.send("three");
        DRAY_EVENTUALLY(services.chat.current()->phase == Turn::Phase::ReadingPrompt);
        services.chat.stop(first);
        QVERIFY(!services.chat.busy(first) && services.chat.current()->conversation == services.id);
        services.script.release();
        QVERIFY(services.settles() && services.last().text() == "Hello there.");
        for (const size_t reply : {1, 3}) {
            const Message& stopped = services.store.find(first)->messages[reply];
            QVERIFY(stopped.status == Status::Stopped && stopped.parts.empty());
        }
    }

    void theConversationsSettingsReachTheModel() {
        const Folder folder;
        Services services(folder / "h");
        services.store.setSettings("", {.systemPrompt = "Be brief.",
                                        .sampling = {.temperature = 0.25F},
                                        .maxTokens = 9,
                                        .stopStrings = {"END"},
                                        .thinking = Thinking::Low});
        services.chat.setChatTemplate("Mine:");
        QVERIFY(answers(services, "Hi"));
        const ChatRequest request = services.script.lastRequest();
        QVERIFY((request.messages == Prompt{{Role::System, "Be brief."}, {Role::User, "Hi"}}));
        QVERIFY(request.settings.sampling.temperature == 0.25F && request.settings.maxTokens == 9);
        QVERIFY(request.settings.stopStrings.size() == 1 && request.settings.chatTemplate == "Mine:");
        QVERIFY(request.thinking == Thinking::Low);
    }

    void answerNowEndsTheReasoning() {
        const Folder folder;
        Services services(folder / "h");
        services.script.say({"Yes"}, {"Hm", ", but", " then"});
        services.script.piecesAllowed = 1;
        services.send("Well?");
        DRAY_EVENTUALLY(!services.last().parts.empty());
        services.chat.answerNow(services.last().id);
        QVERIFY(services.settles());
        QVERIFY(services.last().text(Part::Kind::Reasoning) == "Hm" && services.last().text() == "Yes");
    }

    void oldTurnsAreLeftOutOnlyWhenAskedAndSeldom() {
        const Folder folder;
        Services services(folder / "h");
        setContext(services, 100);
        services.store.setSettings("", {.systemPrompt = "Rules."});
        for (int turn = 0; turn < 5; ++turn) QVERIFY(answers(services, filler(16)));
        QVERIFY(!answers(services, filler(16)));
        QVERIFY(services.last().failure.remedy == Remedy::MakeRoom);
        QCOMPARE(services.last().statistics.promptTokens, 1 + 6 * 16 + 5 * 2);

        services.chat.dropOldTurns(services.id, Id(services.last().id));
        QVERIFY(services.settles() && services.last().status == Status::Complete);
        const Prompt shortened = services.script.lastPrompt();
        QVERIFY((shortened.size() == 4 && shortened[0] == PromptMessage{Role::System, "Rules."}));
        const Id firstSeen = services.last().firstSeen;
        QVERIFY(firstSeen == services.store.find(services.id)->messages[8].id);
        // The next turn keeps the same start, so that the model need not read it again.
        QVERIFY(answers(services, filler(16)) && services.last().firstSeen == firstSeen);

        services.chat.eject();
        DRAY_EVENTUALLY(services.slot.settled());
        setContext(services, 1000);
        QVERIFY(answers(services, "And now?") && services.last().firstSeen.empty());
    }

    void aTitleNeverDelaysAReply() {
        const Folder folder;
        Services services(folder / "h");
        services.script.title = "**Title: \"A Greeting.\"**";
        services.script.holdTitle = true;
        QVERIFY(answers(services, "Hi"));
        DRAY_EVENTUALLY(services.script.titlesBegun == 1);
        QVERIFY(answers(services, "Again"));
        QVERIFY(services.store.find(services.id)->title == "Hi");
        services.script.release();
        DRAY_EVENTUALLY(services.store.find(services.id)->title == "A Greeting");
        QVERIFY(answers(services, "More"));
        QCOMPARE(services.script.titlesBegun.load(), 2);

        QVERIFY(titleIn({.text = "Sure! Here is one:\nA Greeting"}).empty());
        QVERIFY(titleIn({.text = "It goes on and", .stop = StopReason::MaxTokens}).empty());
        QVERIFY(titleIn({.text = "《问候》。"}) == "问候");
    }

    void theWatchCountsAndShowsThePrompt() {
        const Folder folder;
        Services services(folder / "h");
        services.script.thinkingChoices = {Thinking::Off, Thinking::On};
        PromptWatch watch(services.slot, services.store, services.chat, {});
        QVERIFY(answers(services, "one two"));
        watch.follow(services.id, {"three four five"});
        DRAY_EVENTUALLY((watch.use() == PromptWatch::Use{4, 3, 4096, 32768}));
        QVERIFY(watch.traits() != nullptr && watch.traits()->thinking.size() == 2);

        std::string shown;
        const auto show = [&](const std::string& prompt, int, const std::string& problem) { shown = prompt + problem; };
        watch.preview(std::nullopt, show);
        DRAY_EVENTUALLY(shown == "user:one two\nassistant:Hello there.\nuser:three four five\n");
        watch.preview("{% if", show);
        DRAY_EVENTUALLY(shown.find("error at line 1") != std::string::npos);
    }
};

QTEST_GUILESS_MAIN(TurnsTest)

}  // namespace turns_test

#include "turns_test.moc"
