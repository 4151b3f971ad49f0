#include "app/chat/chat_service.h"

#include <QProcess>

#include "app/settings/load_mark.h"
#include "tests/app/chat/services.h"

namespace chat_service_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;

namespace {

std::optional<Conversation> latestIn(const std::filesystem::path& file) {
    const History history(file);
    const auto list = history.list();
    return list.empty() ? std::nullopt : history.load(list[0].id);
}

Message latestMessageIn(const std::filesystem::path& file) {
    const auto conversation = latestIn(file);
    return conversation ? conversation->messages.back() : Message();
}

// The process that is killed: it gets halfway through its third reply.
int talkUntilKilled(const char* file) {
    Services services(file);
    for (const char* text : {"one", "two"}) {
        services.send(text);
        if (!services.settles()) return 1;
    }
    services.script.say({"Half", " a reply", " and the rest"});
    services.script.piecesAllowed = 2;
    services.send("three");
    QTest::qWait(2 * kPatience);
    return 1;
}

// The other process that is killed.
int loadUntilKilled(const char* file) {
    Services services(file);
    services.script.holdLoading = true;
    services.slot.load();
    if (!QTest::qWaitFor([&] { return services.script.loads == 1; }, kPatience)) return 1;
    writeFile(std::string(file) + ".loading", "");
    QTest::qWait(2 * kPatience);
    return 1;
}

}  // namespace

class ChatServiceTest : public QObject {
    Q_OBJECT

    Folder home_;

private slots:
    void theEncodingCacheChecksLengthsAndKeepsToItsSize() {
        const Folder folder;
        const Attachments attachments(folder / "h.sqlite");
        const EncodingCache cache(attachments, 1000);  // for two
        const Vision vision = fakeVision();
        const EncodedPicture encoded{vision.layout({8, 8}, Detail::Low), std::vector(120, 1.5F)};
        std::vector<Attachment> pictures;
        for (const char* content : {"a", "b", "c"})
            pictures.push_back({attachments.add(content).hash, "", {8, 8}, Detail::Low});
        const auto fileOf = [&](size_t at) { return attachments.fileOf(pictures[at].hash, "fake-low.rows"); };
        for (const size_t at : {0, 1}) {
            cache.keep(pictures[at], vision, encoded);
            std::filesystem::last_write_time(fileOf(at),
                                             std::filesystem::last_write_time(fileOf(at)) - std::chrono::hours(2 - at));
        }
        QVERIFY(cache.find(pictures[0], vision)->rows == encoded.rows);
        cache.keep(pictures[2], vision, encoded);
        QVERIFY(cache.find(pictures[0], vision) && !cache.find(pictures[1], vision) && cache.find(pictures[2], vision));

        Vision another = vision;
        another.fingerprint = "another";
        QVERIFY(!cache.find(pictures[0], another));
        std::filesystem::resize_file(fileOf(0), 476);
        QVERIFY(!cache.find(pictures[0], vision));
    }

    void initTestCase() { qputenv("DRAY_HOME", home_.path().c_str()); }

    void aTurnIsStoredWithItsTokensAndStatistics() {
        const Folder folder;
        {
            Services services(folder / "h");
            services.script.say({"Pa", "ris"}, {"France…"});
            services.send("Capital?");
            QVERIFY(services.settles());
            services.send("Sure?");
            QVERIFY(services.settles());
            const Prompt expected{{Role::User, "Capital?"}, {Role::Assistant, "Paris"}, {Role::User, "Sure?"}};
            QVERIFY(services.script.lastPrompt() == expected);
            QCOMPARE(services.script.loads.load(), 1);
        }
        QVERIFY(latestIn(folder / "h")->title == "Capital?");
        const Message reply = latestMessageIn(folder / "h");
        QVERIFY((reply.parts == std::vector<Part>{{Part::Kind::Reasoning, "France…"}, {Part::Kind::Text, "Paris"}}));
        QVERIFY((reply.tokens == std::vector<Token>{0, 1, 2}));
        QVERIFY(reply.status == Status::Complete && reply.model == "first");
        QCOMPARE(reply.statistics.promptTokens, 40);
        QCOMPARE(reply.statistics.generatedPerSecond, 4.0);
    }

    void turnsQueueAndSeeEarlierReplies() {
        const Folder folder;
        Services services(folder / "h");
        services.script.holdLoading = true;
        const Id other = services.chat.send({}, "elsewhere");
        services.send("one");
        services.send("two");
        services.script.release();
        QVERIFY(services.settles());
        QVERIFY(services.store.find(other)->messages[1].text() == "Hello there.");
        const Prompt expected{{Role::User, "one"}, {Role::Assistant, "Hello there."}, {Role::User, "two"}};
        QVERIFY(services.script.lastPrompt() == expected);
    }

    void regeneratingAddsAVersion() {
        const Folder folder;
        Services services(folder / "h");
        services.send("Hi");
        QVERIFY(services.settles());
        const Id first = services.last().id;
        services.script.say({"Again"});
        services.script.ending = StopReason::ContextFull;
        services.chat.regenerate(services.id, first);
        QVERIFY(services.settles());
        QVERIFY(services.last().text() == "Again" && services.last().status == Status::ContextFull);
        QVERIFY((services.script.lastPrompt() == Prompt{{Role::User, "Hi"}}));
        services.store.showBranch(services.id, first);
        DRAY_EVENTUALLY(latestIn(folder / "h") == *services.store.find(services.id));
        QVERIFY(services.last().text() == "Hello there.");
    }

    void aStoppedReplyKeepsItsTextAndTokens() {
        const Folder folder;
        Services services(folder / "h");
        QVERIFY(services.stopsMidReply());
        QVERIFY(!services.chat.busy(services.id) && services.last().status == Status::Stopped);
        DRAY_EVENTUALLY(latestMessageIn(folder / "h").tokens.size() == 1);
        QVERIFY(latestMessageIn(folder / "h").text() == "Hello");
    }

    void anUnansweredMessageJoinsTheNext() {
        const Folder folder;
        Services services(folder / "h");
        services.script.holdLoading = true;
        services.send("one");
        DRAY_EVENTUALLY(services.script.loads.load() == 1);
        services.chat.stop(services.id);
        QVERIFY(services.slot.state() == ModelSlot::State::Unloaded);
        services.script.release();
        services.send("two");
        QVERIFY(services.settles());
        QVERIFY((services.script.lastPrompt() == Prompt{{Role::User, "one\n\ntwo"}}));
    }

    void aMessageThatDidNotFitSpoilsNoLaterOne() {
        const Folder folder;
        Services services(folder / "h");
        services.send("one");
        QVERIFY(services.settles());
        services.script.say({});
        services.script.failOnce(Fault::ContextFull, "It is too long.");
        services.send("a whole book");
        QVERIFY(services.settles());
        services.send("a page");
        QVERIFY(services.settles());
        const Prompt expected{{Role::User, "one"}, {Role::Assistant, "Hello there."}, {Role::User, "a page"}};
        QVERIFY(services.script.lastPrompt() == expected);
    }

    void failuresAreStoredAndCanBeRetried() {
        const Folder folder;
        Services services(folder / "h");
        services.script.failOnce(Fault::BadTemplate, "Line 3 is broken.");
        services.send("Hi");
        QVERIFY(services.settles());
        QVERIFY((services.last().failure == Failure{"Line 3 is broken.", Remedy::ChooseModel}));

        services.slot.choose("second.gguf");
        services.chat.regenerate(services.id, services.last().id);
        QVERIFY(services.settles());
        QVERIFY(services.last().status == Status::Complete && services.last().model == "second");
        QCOMPARE(services.store.find(services.id)->messages.size(), 2);

        services.script.failOnce(Fault::Io, "The disk went away.");
        services.send("More");
        QVERIFY(services.settles());
        QVERIFY(services.last().status == Status::Failed && services.last().text() == "Hello there.");
    }

    void newSettingsWaitForTheNextMessage() {
        const Folder folder;
        Services services(folder / "h");
        services.script.piecesAllowed = 1;
        services.send("Hi");
        DRAY_EVENTUALLY(services.last().text() == "Hello");
        const Id first = services.last().id;
        services.slot.setSettings({.values = {{Knob::Context, 512}}});
        services.send("Again");
        QVERIFY(services.slot.outdated() && services.script.loads == 1);
        services.script.release();
        QVERIFY(services.settles());
        QVERIFY(services.store.find(services.id)->find(first)->status == Status::Complete);
        QVERIFY(services.last().status == Status::Complete && services.script.loads == 2);
        QCOMPARE(services.script.lastWishes().context, 512);
    }

    void anIdleModelIsUnloadedButNotABusyOne() {
        const Folder folder;
        Services services(folder / "h");
        services.chat.setIdleLimit(std::chrono::milliseconds(1));
        services.script.piecesAllowed = 1;
        services.send("Hi");
        DRAY_EVENTUALLY(services.last().text() == "Hello");
        QTest::qWait(30);
        QVERIFY(services.script.loaded);
        services.script.release();
        DRAY_EVENTUALLY(!services.script.loaded);
        QVERIFY(services.last().status == Status::Complete);
    }

    void aReplyOutlivesItsDeviceAndARestart() {
        const Folder folder;
        {
            Services services(folder / "h");
            services.script.losesDeviceAt = 1;
            services.send("Hi");
            QVERIFY(services.settles());
            DRAY_EVENTUALLY(!services.script.loaded);
        }
        const Message broken = latestMessageIn(folder / "h");
        QVERIFY(broken.text() == "Hello" && broken.tokens.size() == 1 && broken.failure.remedy == Remedy::UseCpu);

        Services services(folder / "h");
        services.id = latestIn(folder / "h")->id;
        services.store.open(services.id);
        DRAY_EVENTUALLY(services.store.find(services.id) != nullptr);
        services.chat.continueOnCpu(services.id, broken.id);
        QVERIFY(services.settles());
        QVERIFY(services.script.lastRequest().settings.begun == broken.tokens);
        QVERIFY(services.last().id == broken.id && services.last().status == Status::Complete);
        QVERIFY(services.last().text() == "Hello there." && services.last().tokens.size() == 2);
        QVERIFY(services.script.lastWishes().devices == std::vector<std::string>{"cpu"});
        QVERIFY((services.script.lastPrompt() == Prompt{{Role::User, "Hi"}}));
    }

    void aModelThatEndedTheProcessWaitsToBeAskedFor() {
        const Folder folder;
        QProcess child;
        child.start(QCoreApplication::applicationFilePath(),
                    {"chat_service", "--load", QString::fromStdString(folder / "h")});
        DRAY_EVENTUALLY(std::filesystem::exists(folder / "h.loading"));
        QVERIFY(!LoadMark::leftBehind("first.gguf"));  // it is still at it
        child.kill();
        QVERIFY(child.waitForFinished());

        Services services(folder / "h");
        services.slot.checkLastLoad();
        DRAY_EVENTUALLY(services.slot.state() == ModelSlot::State::Failed);
        services.send("Hi");
        QVERIFY(services.settles());
        DRAY_VERIFY_CONTAINS(services.last().failure.message, "ended while it was loading");
        QCOMPARE(services.script.loads.load(), 0);
        services.slot.load(ModelSlot::Asked::ByUser);
        DRAY_EVENTUALLY(services.slot.state() == ModelSlot::State::Ready && !LoadMark::leftBehind("first.gguf"));
    }

    void aConversationThatIsRemovedMidReplyStaysRemoved() {
        const Folder folder;
        {
            Services services(folder / "h");
            QVERIFY(services.stopsMidReply());
            services.store.remove(std::exchange(services.id, {}));
            services.script.release();
            services.send("Next");
            QVERIFY(services.settles());
        }
        QCOMPARE(History(folder / "h").list().size(), 1);
    }

    void chatGoesOnWithoutTheDiskAndIsSavedLater() {
        const Folder folder;
        writeFile(folder / "h", "This is no database.");
        Services services(folder / "h");
        services.send("Hi");
        QVERIFY(services.settles());
        QVERIFY(services.last().text() == "Hello there.");
        DRAY_EVENTUALLY(services.store.problem().find("is damaged") != std::string::npos);
        QVERIFY(readFile(folder / "h") == "This is no database.");
        std::filesystem::rename(folder / "h", folder / "moved");
        DRAY_EVENTUALLY(services.store.problem().empty());
        DRAY_EVENTUALLY(latestIn(folder / "h") == *services.store.find(services.id));
    }

    void aKillMidReplyLosesNothing() {
        const Folder folder;
        const auto file = folder / "h";
        QProcess child;
        child.start(QCoreApplication::applicationFilePath(),
                    {"chat_service", "--talk", QString::fromStdString(file.string())});
        // Each of these looks opens the history as another process would, and must leave the live reply alone.
        DRAY_EVENTUALLY(latestMessageIn(file).text() == "Half a reply");
        QVERIFY(latestMessageIn(file).status == Status::Streaming);

        child.kill();
        QVERIFY(child.waitForFinished());
        const Conversation conversation = *latestIn(file);
        std::string transcript;
        for (const Message* message : conversation.branchTo(conversation.leaf)) transcript += message->text() + "|";
        QVERIFY(transcript == "one|Hello there.|two|Hello there.|three|Half a reply|");
        QVERIFY(conversation.messages[3].status == Status::Complete);
        QVERIFY(conversation.messages[5].status == Status::Interrupted);
        for (const auto& left : std::filesystem::directory_iterator(folder.path())) {
            QVERIFY(left.path().extension() != ".lock");
        }
    }
};

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    if (argc == 3 && std::string_view(argv[1]) == "--talk") return talkUntilKilled(argv[2]);
    if (argc == 3 && std::string_view(argv[1]) == "--load") return loadUntilKilled(argv[2]);
    ChatServiceTest test;
    return QTest::qExec(&test, argc, argv);
}

}  // namespace chat_service_test

#include "chat_service_test.moc"
