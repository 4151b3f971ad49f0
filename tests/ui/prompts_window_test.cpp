#include "tests/ui/visit.h"

namespace prompts_window_test {

using namespace dray;
using namespace dray::test;

namespace {

bool fills(Visit& user, const QString& field, const QString& text) {
    if (!user->clicks(field)) return false;
    user->replaces(text);
    user->presses(Qt::Key_Tab);
    return true;
}

bool asks(Visit& user, const QString& question) { return user->clicks("Message") && user.hears(question, "Yes."); }

}  // namespace

// A conversation's settings, presets, thinking, and the chat template.
class PromptsWindowTest : public QObject {
    Q_OBJECT

private slots:
    void settingsBelongToTheirConversation() {
        Visit user;
        QVERIFY(user->clicks("Chat settings") && fills(user, "System prompt", "Talk like a sailor."));
        QVERIFY(fills(user, "Temperature", "0,25") && fills(user, "Longest reply", "77") && fills(user, "Top-p", "3"));
        QVERIFY(user->sees("Top-p takes a number from 0 to 1.") && user->clicks("More sampling"));
        QVERIFY(user->reaches("Stop strings"));
        user->types(R"(END\n\\n)");
        QVERIFY(asks(user, "Ahoy"));
        const GenerationSettings used = user.script.lastRequest().settings;
        QVERIFY(used.sampling == SamplingSettings{.temperature = 0.25F} && used.maxTokens == 77);
        QVERIFY(used.stopStrings == std::vector<std::string>{"END\n\\n"});

        user->presses(Qt::Key_N, kControl);
        QVERIFY(asks(user, "Plain"));
        QCOMPARE(user.prompt(), "Plain");

        user.restart();
        QVERIFY(user->clicks("Ahoy") && user->clicks("Chat settings") && user->clicks("Reset Temperature") &&
                asks(user, "More"));
        QCOMPARE(user.prompt(), "Talk like a sailor.|Ahoy|Yes.|More");
        QVERIFY(user.script.lastRequest().settings.sampling == SamplingSettings());
    }

    void aPresetIsSavedChangedAndMadeTheDefault() {
        Visit user;
        QVERIFY(user->clicks("Chat settings") && fills(user, "System prompt", "Rhyme.") &&
                user->clicks("Save as a preset"));
        user->sends(" ");
        QVERIFY(user->sees("Give it a name."));
        user->sends("Poet");
        QVERIFY(fills(user, "System prompt", "Scan.") && user->sees("Modified") && user->clicks("Update the preset"));
        QVERIFY(user->clicks("Manage the preset") && user->clicks("Start new chats with it"));
        QVERIFY(fills(user, "System prompt", "Unsaved.") && user->clicks("Preset") &&
                user->clicks("Preset: No preset"));
        QVERIFY(user->clicks("Undo") && asks(user, "One"));
        QCOMPARE(user.prompt(), "Unsaved.|One");

        user.restart();
        QVERIFY(asks(user, "Two"));
        QCOMPARE(user.prompt(), "Scan.|Two");
        QVERIFY(user->clicks("Chat settings") && user->clicks("Manage the preset") && user->clicks("Rename"));
        QVERIFY(user->sees("Name of the preset"));
        user->sends("Bard");
        QCOMPARE(user->session().presets()->names(), QStringList{"Bard"});
        QVERIFY(user->sees("New chats start with it") && user->clicks("Manage the preset") && user->clicks("Delete"));
        QVERIFY(user->clicks("Delete the preset") && user->stopsSeeing("Manage the preset") && asks(user, "Three"));
        QCOMPARE(user.prompt(), "Scan.|Two|Yes.|Three");
    }

    void thinkingHasTheTemplatesLevels() {
        {
            Visit user;
            QVERIFY(user.hears("Hi", "Yes.") && user->find("Thinking") == nullptr);
        }
        Visit user([](Script& script) { script.thinkingChoices = {Thinking::Low, Thinking::High}; });
        QVERIFY(user->clicks("Thinking") && user->sees("Thinking: high") && user->find("Thinking: off") == nullptr);
        QVERIFY(user->clicks("Thinking: low") && user.hears("Hi", "Yes."));
        QVERIFY(user.script.lastRequest().thinking == Thinking::Low);
        user->presses(Qt::Key_T, kControlShift);
        QVERIFY(user.hears("Harder", "Yes.") && user.script.lastRequest().thinking == Thinking::High);
    }

    void thePromptIsShownAndItsTemplateReplaced() {
        Visit user;
        QVERIFY(user.hears("Hi", "Yes."));
        user->types("A draft");
        user->presses(Qt::Key_X, kControlShift);
        QVERIFY(user->sees("user:Hi\nassistant:Yes.\nuser:A draft") && user->sees("~would get: 4 tokens"));
        QVERIFY(fills(user, "Chat template", "{% oops") && user->sees("~an error at line 1"));
        QVERIFY(!user->find("Use this")->isEnabled());
        writeFile(user.home / "config.json", R"({"chat_template": "MINE "})");
        QVERIFY(user->clicks("Load a file…") &&
                user->picksFile(QString::fromStdString((user.home / "config.json").string())));
        QVERIFY(user->sees("~MINE user:Hi") && user->clicks("Use this") && user->sees("Your template for this model"));

        user.restart();
        QVERIFY(user.hears("Again", "Yes.") && user.script.lastRequest().settings.chatTemplate == "MINE ");
        user->presses(Qt::Key_X, kControlShift);
        QVERIFY(user->clicks("Reset") && user->clicks("Use this") && user->clicks("Close") && asks(user, "Last"));
        QVERIFY(!user.script.lastRequest().settings.chatTemplate);
    }
};

QTEST_MAIN(PromptsWindowTest)

}  // namespace prompts_window_test

#include "prompts_window_test.moc"
