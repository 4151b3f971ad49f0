#pragma once

#include "ui/models/context_meter.h"
#include "ui/models/current_model.h"

namespace dray::ui {

// What the buttons on a failure's banner say and do, for the model and for the shown conversation's replies.
class Remedies : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")

public:
    Remedies(const app::ConversationStore& store, app::ChatService& chat, app::ModelSlot& slot, CurrentModel& model,
             ContextMeter& meter);

    void show(const app::Id& conversation);

    // Empty unless it failed, or filled the context.
    QList<Offer> offersFor(const app::Message& reply);
    Q_INVOKABLE void remedyReply(const QString& reply, int offer);
    Q_INVOKABLE void remedyModel();

    // Does it now, or asks for a model and does it as that loads, unless the user has moved on by then.
    void withModel(const std::function<void()>& action);

signals:
    void modelNeeded();
    void settingsNeeded();
    void newChatNeeded();

private:
    QList<Offer> waysToMakeRoom(const app::Message& reply);
    void mend(const app::Id& reply, app::Remedy remedy);
    void apply(app::Remedy remedy);

    const app::ConversationStore& store_;
    app::ChatService& chat_;
    app::ModelSlot& slot_;
    CurrentModel& model_;
    ContextMeter& meter_;
    app::Id conversation_;
    std::function<void()> awaitingModel_;
};

}  // namespace dray::ui
