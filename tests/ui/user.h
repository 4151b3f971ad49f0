#pragma once

#include <QQuickItem>

#include "app/chat/local_engine.h"
#include "tests/support/patience.h"
#include "tests/support/support.h"
#include "ui/main_window.h"

namespace dray::test {

// Someone at a real window. They find things as a screen reader does, by accessible name, and use mouse and keys.
class User {
public:
    explicit User(std::unique_ptr<app::ChatEngine> engine, app::Planning planning = {});

    QQuickWindow& window() { return main_.window(); }
    ui::Session& session() { return main_.session(); }

    // The topmost visible item whose accessible name is `name`, or contains it if it starts with "~". Null if none.
    QQuickItem* find(const QString& name);
    // These wait for their condition, and log what is on screen if it does not come.
    [[nodiscard]] bool sees(const QString& name, int milliseconds = kPatience);
    [[nodiscard]] bool stopsSeeing(const QString& name, int milliseconds = kPatience);
    [[nodiscard]] bool clicks(const QString& name);
    [[nodiscard]] bool pointsAt(const QString& name);
    [[nodiscard]] bool dragsOnto(const QString& name, const QString& target);
    // By Tab, as someone with no mouse would.
    [[nodiscard]] bool reaches(const QString& name);
    // Types into the file dialog, once that is open.
    [[nodiscard]] bool picksFile(const QString& names);

    void types(const QString& text);
    void presses(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void sends(const QString& text);
    void replaces(const QString& text);
    void pastes(const QString& text);
    void dragsMouse(QPoint from, QPoint to);
    void drops(const std::filesystem::path& file);
    void drags(const QMimeData& data);
    void letsGo(const QMimeData& data);
    void turnsWheel(int notches);
    QString draft();
    // Every accessible name on screen, a line each.
    QString screen();

private:
    bool waitUntil(const std::function<bool()>& condition, const QString& about, int milliseconds);
    QPoint restingPlaceOf(const QString& name);

    ui::MainWindow main_;
};

// The real engine, without chance: the same short reply on every run.
class GreedyEngine : public app::LocalEngine {
public:
    Generation reply(const app::ChatRequest& request, const ReplySink& sink, const Control& control) override {
        app::ChatRequest greedy = request;
        greedy.settings.sampling.temperature = 0;
        greedy.settings.maxTokens = 40;
        return LocalEngine::reply(greedy, sink, control);
    }
};

// Makes any complaint from QML fail the present test.
void failOnQmlWarnings();

}  // namespace dray::test
