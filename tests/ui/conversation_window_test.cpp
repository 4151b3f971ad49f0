#include "tests/support/tiny_pdf.h"
#include "tests/ui/visit.h"

namespace conversation_window_test {

using namespace dray;
using namespace dray::test;

namespace {

// The context is 256 tokens until it is set.
void smallContext(Script& script) {
    script.plan = [](const PlanSettings& wishes) { return Plan{.context = wishes.context.value_or(256)}; };
}

QString filler(int words) { return QString("x ").repeated(words).trimmed(); }

}  // namespace

// What can be done with a conversation's messages, its draft and its context.
class ConversationWindowTest : public QObject {
    Q_OBJECT

private slots:
    void anEditedQuestionIsAVersionWithItsOwnReplies() {
        Visit user;
        QVERIFY(user.hears("Two and two?", "Four.") && user.hears("Sure?", "Quite."));
        user.script.say({"Six."});
        QVERIFY(user->clicks("Edit the message") && user->sees("Edited text"));
        user->replaces("Three and three?");
        QVERIFY(user->clicks("Save and ask") && user->sees("Six.") && user->stopsSeeing("Quite."));
        QCOMPARE(user.prompt(), "Three and three?");

        user.restart();
        QVERIFY(user->clicks("Two and two?") && user->sees("Six.") && user->sees("2 / 2"));
        QVERIFY(user->clicks("Previous version of the message") && user->sees("Four.") && user->sees("Quite."));
    }

    void upEditsTheLastQuestionAndEscapeCancels() {
        Visit user;
        QVERIFY(user.hears("First", "One.") && user.hears("Second", "Two."));
        user->presses(Qt::Key_Up);
        QVERIFY(user->sees("Edited text"));
        user->types(" thoughts");
        user->presses(Qt::Key_Escape);
        QVERIFY(user->stopsSeeing("Edited text") && user->sees("Second"));
        user->presses(Qt::Key_Up);
        QVERIFY(user->sees("Edited text"));
        user->types(" try");
        user->presses(Qt::Key_Return, kControl);
        QTRY_COMPARE_WITH_TIMEOUT(user.prompt(), "First|One.|Second try", kPatience);
    }

    void anEditedReplyIsWhatTheModelSees() {
        Visit user;
        QVERIFY(user.hears("Colour?", "Red.") && user->clicks("Edit the reply") && user->sees("Edited text"));
        user->replaces("**Blue.**");
        QVERIFY(user->clicks("Save") && user->sees("Blue.") && user->sees("~Edited") && user->sees("2 / 2"));
        QVERIFY(user.hears("Why?", "Because."));
        QCOMPARE(user.prompt(), "Colour?|**Blue.**|Why?");
    }

    void aStoppedReplyContinues() {
        Visit user;
        user.script.piecesAllowed = 1;
        user->sends("Hi");
        QVERIFY(user->sees("Hello"));
        user->presses(Qt::Key_Escape);
        QVERIFY(user->sees("~Stopped"));
        user.script.release();
        QVERIFY(user->clicks("Continue") && user->sees("Hello there.") && user->sees("~Finished"));
        QVERIFY(user.script.lastRequest().settings.begunText == "Hello" && user->find("2 / 2") == nullptr);
    }

    void aDeletedMessageIsHiddenFromTheModelUntilItIsRestored() {
        Visit user;
        QVERIFY(user.hears("Hi", "A secret.") && user->clicks("Copy the message"));
        QCOMPARE(copied(), "Hi");
        QVERIFY(user->clicks("Delete the reply") && user->sees("Reply deleted") && user->stopsSeeing("A secret."));
        QVERIFY(user.hears("More", "Little."));
        QCOMPARE(user.prompt(), "Hi\n\nMore");
        QVERIFY(user->clicks("Restore") && user->sees("A secret."));
        user->presses(Qt::Key_R, kControl);
        DRAY_EVENTUALLY(user.prompt() == "Hi|A secret.|More");
    }

    void anotherModelCarriesOn() {
        Visit user;
        QVERIFY(user.hears("Hi", "From one."));
        user->drops(tinyLlama().write(user.home / "Other.gguf"));
        QVERIFY(user->sees("Other") && user.hears("Again", "From two."));
        QVERIFY(user->sees("~Tiny · 2.0 tokens/s") && user->sees("~Other · 2.0 tokens/s"));
        QCOMPARE(user.prompt(), "Hi|From one.|Again");
    }

    void aMessageSentDuringAReplyIsQueued() {
        Visit user;
        user.script.piecesAllowed = 1;
        user->sends("One");
        QVERIFY(user->sees("Hello"));
        user->types("Two");
        QVERIFY(user->clicks("Queue") && user->sees("Queued behind the one above"));
        user.script.release();
        QVERIFY(user->stopsSeeing("Stop"));
        QCOMPARE(user.prompt(), "One|Hello there.|Two");
    }

    void aTitleNeverHoldsUpAReply() {
        Visit user([](Script& script) { script.title = "Small talk"; });
        user.script.holdTitle = true;
        QVERIFY(user.hears("Hi", "Hello."));
        DRAY_EVENTUALLY(user.script.titlesBegun == 1);
        QVERIFY(user.hears("And you?", "Well.") && user->sees("Well."));
        user.script.release();
        QVERIFY(user->sees("Small talk"));
        QCOMPARE(user->window().title(), "Small talk – Dray");
    }

    void answerNowEndsTheThinking() {
        Visit user;
        user.script.say({"Done."}, {"Hm, ", "never reached"});
        user.script.piecesAllowed = 1;
        user->sends("Hard one");
        QVERIFY(user->clicks("Answer now") && user->sees("Done.") && user->clicks("~Thought for") && user->sees("Hm,"));
    }

    void draftsSurviveARestart() {
        Visit user;
        QVERIFY(user.hears("Old chat", "Yes."));
        user->types("half a thought");
        user->presses(Qt::Key_N, kControl);
        writeFile(user.home / "notes.txt", "Buy milk.");
        user->drops(user.home / "notes.txt");
        user->types("not yet begun");
        QVERIFY(user->sees("9 bytes of text"));

        user.restart();
        QVERIFY(user->sees("Remove notes.txt"));
        QCOMPARE(user->draft(), "not yet begun");
        QVERIFY(user->clicks("Old chat") && user->stopsSeeing("Remove notes.txt"));
        QCOMPARE(user->draft(), "half a thought");
    }

    void documentsGoIntoThePrompt() {
        DRAY_NEEDS_PDF();
        Visit user;
        writeFile(user.home / "menu.txt", "Caf\xE9 cr\xE8me\r\n");
        writeFile(user.home / "paper.pdf", tinyPdf({"Dear reader"}));
        writeFile(user.home / "blob.bin", std::string("\x7F"
                                                      "ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0",
                                                      18));
        for (const char* name : {"menu.txt", "paper.pdf", "blob.bin"}) user->drops(user.home / name);
        QVERIFY(user->sees("~blob.bin is") && user->stopsSeeing("Reading…") && user.hears("Sum up", "Food."));
        QVERIFY2(user.prompt().contains(QRegularExpression("(?s)menu.txt.*Café crème\n.*Dear reader.*Sum up$")),
                 qPrintable(user.prompt()));
        QVERIFY(user->clicks("View menu.txt") && user->sees("Café crème") && user->clicks("Copy all"));
        QCOMPARE(copied(), "Café crème\n");
    }

    void aDraftThatDoesNotFitIsOfferedALargerContext() {
        Visit user(smallContext);
        QVERIFY(user.hears("Hi", "Yes.") && user->sees("2 of 256"));
        user->pastes(filler(300));
        QVERIFY(user->sees("~This message does not fit") && user->clicks("Use a context of 1k"));
        QVERIFY(user->sees("302 of 1k") && user->stopsSeeing("~does not fit") && user.hears("", "Read it."));
        QVERIFY(user.script.lastWishes().context == 1024);
    }

    void oldTurnsAreLeftOutOnlyOnRequestAndAreMarked() {
        Visit user(smallContext);
        user->presses(Qt::Key_S, kControlShift);
        QVERIFY(user->clicks("System prompt"));
        user->types("Be brief.");
        user->presses(Qt::Key_Escape);
        user->pastes("The word is plum. " + filler(200));
        QVERIFY(user.hears("", "Noted."));
        user->pastes(filler(60) + " The word?");
        QVERIFY(user->sees("~the context holds 256"));
        user.script.say({"No idea."});
        user->presses(Qt::Key_Return);
        QVERIFY(user->sees("~The prompt is") && user->clicks("Leave out the oldest turns") && user->sees("No idea."));
        QVERIFY(user->sees("The model no longer sees the messages above"));
        QCOMPARE(user.prompt(), "Be brief.|" + filler(60) + " The word?");
    }

    void aReplyThatFillsTheContextStaysAndCanGoOn() {
        Visit user([](Script& script) {
            script.plan = [](const PlanSettings& wishes) { return Plan{.context = wishes.context.value_or(41)}; };
        });
        user.script.ending = StopReason::ContextFull;
        QVERIFY(user.hears("Tell all", "Once") && user->sees("Once") && user->sees("~because the context was full"));
        user.script.ending = StopReason::End;
        user.script.say({"Once", " upon a time."});
        QVERIFY(user->clicks("Continue with a context of 1k") && user->sees("Once upon a time."));
    }

    void quittingInAReplyAsksFirst() {
        Visit user;
        user.script.piecesAllowed = 1;
        user->sends("Hi");
        QVERIFY(user->sees("Hello"));
        user->presses(Qt::Key_Q, kControl);
        QVERIFY(user->sees("Quit in the middle of a reply?") && user->clicks("Cancel") && user->window().isVisible());
        user->presses(Qt::Key_Q, kControl);
        QVERIFY(user->clicks("Quit"));
        DRAY_EVENTUALLY(!user->window().isVisible());
    }
};

QTEST_MAIN(ConversationWindowTest)

}  // namespace conversation_window_test

#include "conversation_window_test.moc"
