#pragma once

#include <QClipboard>
#include <QGuiApplication>

#include "app/settings/folders.h"
#include "tests/support/fake_engine.h"
#include "tests/support/lone_home.h"
#include "tests/support/tiny_model.h"
#include "tests/ui/user.h"

namespace dray::test {

// A user with a home of their own, at a window whose model is scripted.
class Visit {
public:
    explicit Visit(const std::function<void(Script&)>& prepare = [](Script&) {}) {
        failOnQmlWarnings();
        useLoneHome(home.path());
        qputenv("HF_HUB_CACHE", home.path().c_str());
        qputenv("HF_HUB_OFFLINE", "1");
        prepare(script);
        app::saveSettings(app::settingsFile(), {.lastModel = tinyLlama().write(home / "Tiny.gguf").string()});
        restart();
    }
    ~Visit() {
        script.release();
        quit();
    }

    User* operator->() { return user_.get(); }
    User& operator*() { return *user_; }
    void quit() { user_.reset(); }
    void restart() {
        quit();
        const auto prompter = [this](const std::filesystem::path&) {
            return std::make_shared<FakePrompter>(script.thinkingChoices);
        };
        const auto outline = [](const std::filesystem::path& model) {
            app::ModelOutline found = app::outlineModel(model);
            found.summary.context = 32768;  // as FakeEngine has it
            return found;
        };
        user_ = std::make_unique<User>(std::make_unique<FakeEngine>(script),
                                       app::Planning{.outline = outline, .prompter = prompter});
    }

    // Sends a message, and waits until it has been given this reply.
    [[nodiscard]] bool hears(const QString& question, const std::string& reply) {
        script.say({"", reply});  // with two tokens, it has a speed
        user_->sends(question);
        return user_->stopsSeeing("Stop") && user_->sees("Regenerate");
    }

    // The messages of the last prompt, parted by bars.
    QString prompt() const {
        QStringList texts;
        for (const app::PromptMessage& message : script.lastPrompt()) texts << QString::fromStdString(message.text);
        return texts.join('|');
    }

    Folder home;
    Script script;

private:
    std::unique_ptr<User> user_;
};

inline QString copied() { return QGuiApplication::clipboard()->text(); }

constexpr Qt::KeyboardModifiers kControl = Qt::ControlModifier;
constexpr Qt::KeyboardModifiers kControlShift = Qt::ControlModifier | Qt::ShiftModifier;

}  // namespace dray::test
