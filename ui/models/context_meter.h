#pragma once

#include "app/planning/prompt_watch.h"
#include "ui/models/advice.h"
#include "ui/models/preferences.h"

namespace dray::ui {

// How much of the context the conversation and its draft take, and a warning if the draft will not fit.
class ContextMeter : public dray::ui::Advice {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString figures READ figures NOTIFY measured)  // empty while there is nothing to count
    Q_PROPERTY(QString explanation READ explanation NOTIFY measured)
    Q_PROPERTY(double fraction READ fraction NOTIFY measured)  // negative while the context is not known

public:
    ContextMeter(const app::PromptWatch& watch, app::ConversationStore& store, const app::ModelSlot& slot,
                 Preferences& preferences);

    void show(const app::Id& conversation);

    QString figures() const;
    QString explanation() const;
    double fraction() const;

    // In tokens; zero while it is not known.
    int context() const { return watch_.use().context; }
    // Whether a prompt leaves room for the start of a reply.
    bool holds(int tokens) const;
    // The next size that holds a prompt and a fair reply. None if the model was not trained for so much.
    std::optional<int> sizeToHold(int tokens) const;
    // For the chosen model, from its next reply on.
    void enlarge(int size);

signals:
    void measured();

private:
    int total() const { return watch_.use().conversation + watch_.use().draft; }
    void refresh();
    void warn();

    const app::PromptWatch& watch_;
    app::ConversationStore& store_;
    const app::ModelSlot& slot_;
    Preferences& preferences_;
    app::Id conversation_;
};

}  // namespace dray::ui
