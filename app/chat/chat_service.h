#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <QTimer>
#include <deque>

#include "app/chat/conversation_store.h"
#include "app/chat/model_slot.h"
#include "app/chat/picture_encoder.h"

namespace dray::app {

// A reply that is queued or being written.
struct Turn {
    enum class Phase { Waiting, Looking, ReadingPrompt, Thinking, Writing };

    Id conversation;
    Id reply;
    Phase phase = Phase::Waiting;  // for the model, or for an earlier turn
    Encodings pictures;            // its question's, and from Looking on, all of its prompt's
    Progress reading;
    QElapsedTimer clock;  // since the engine was given it
    double lastEventSeconds = 0;
    bool continues = false;  // a reply that broke off
    std::stop_source stop;
};

// Runs turns, one at a time: history -> prompt -> engine -> stored reply. No call waits.
class ChatService : public QObject {
    Q_OBJECT

public:
    ChatService(ConversationStore& store, ModelSlot& slot);
    ~ChatService() override;

    // Adds the message to the branch that is shown, and queues its reply, which waits for a model if it must.
    // `conversation` is open in the store, or empty to begin one. Returns its id.
    Id send(const Id& conversation, const std::string& text, const std::vector<Attachment>& pictures = {});
    // Queues another version of a reply. One that is still empty is written in place.
    void regenerate(const Id& conversation, const Id& reply);
    // Goes on, without the GPUs, with a reply that a lost one broke off.
    void continueOnCpu(const Id& conversation, const Id& reply);
    // Tries again a reply whose question's pictures did not fit, with as much of their detail as does.
    void retryWithLessDetail(const Id& conversation, const Id& reply);
    // Ends the conversation's turns at once, keeping what they wrote, and any loading that only they waited for.
    void stop(const Id& conversation);
    // Stops every turn, and frees the model.
    void eject();
    // Frees the model once it has had nothing to do for this long. Zero is never.
    void setIdleLimit(std::chrono::milliseconds limit);

    PictureEncoder& encoder() { return encoder_; }
    const PictureEncoder& encoder() const { return encoder_; }
    const Turn* turnFor(const Id& reply) const;
    bool busy(const Id& conversation) const;
    bool idle() const { return turns_.empty(); }

signals:
    void turnsChanged();
    void turnProgressed(const dray::app::Id& reply);

private:
    using Shared = std::shared_ptr<Turn>;

    void enqueue(const Id& conversation, const Id& reply);
    void enqueueAgain(const Id& conversation, const Id& reply);
    void onModelState();
    void watchIdleness();
    void advance();
    void look(const Shared& turn);
    void onEncodings();
    void start(const Shared& turn);
    void onEvent(Turn& turn, const ReplyEvent& event);
    void onGenerated(const Shared& turn, const Generation& generation, bool ends);
    void onFailed(const Shared& turn, const Failure& failure);
    void onDeviceLost(const Failure& failure);
    void end(const Shared& turn, Status status, const Failure& failure = {});

    ConversationStore& store_;
    ModelSlot& slot_;
    PictureEncoder encoder_;
    std::deque<Shared> turns_;
    Encodings lastSeen_;  // for the next turn, which then needs no disk
    QTimer idleTimer_;
};

}  // namespace dray::app
