#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <QTimer>
#include <deque>

#include "app/chat/conversation_store.h"
#include "app/chat/model_slot.h"
#include "app/chat/picture_encoder.h"
#include "app/chat/preparer.h"
#include "app/chat/prompt.h"
#include "app/chat/titler.h"

namespace dray::app {

// A reply that is queued or being written.
struct Turn {
    enum class Phase { Waiting, Looking, ReadingPrompt, Thinking, Writing };

    Id conversation;
    Id reply;
    Phase phase = Phase::Waiting;  // for the model, or for an earlier turn
    Encodings pictures;            // its question's, and from Looking on, all of its prompt's
    Progress reading;
    std::optional<DiskUse> disk;  // so far, if the model runs from there
    QElapsedTimer age;            // since it was queued
    QElapsedTimer clock;          // since the engine was given it
    double lastEventSeconds = 0;
    bool continues = false;  // a reply that broke off
    std::stop_source stop;
    std::stop_source answerNow;

    std::stop_source fitting{std::nostopstate};  // while the turns to leave out are being chosen
    ChatRequest request;                         // from Looking on
    Id firstSeen;
};

// Runs turns, one at a time: history -> prompt -> engine -> stored reply. No call waits.
class TurnQueue : public QObject {
    Q_OBJECT

public:
    TurnQueue(ConversationStore& store, ModelSlot& slot);
    ~TurnQueue() override;

    // Ends the conversation's turns at once, keeping what they wrote, and any loading that only they waited for.
    void stop(const Id& conversation, const Id& sparedReply = {});
    // Stops every turn, and frees the model.
    void eject();
    // Ends a reply's reasoning.
    void answerNow(const Id& reply);
    // Frees the model once it has had nothing to do for this long. Zero is never.
    void setIdleLimit(std::chrono::milliseconds limit);
    // Other programs are using the model, so it is not idle.
    void setServing(bool serving);
    // For what models have computed of conversations, on disk. Zero keeps nothing.
    void setSavedStatesLimit(uint64_t bytes);
    // The user is writing to this conversation, or with an empty one, to a new chat. A model that is idle gets ready.
    void expect(const Id& conversation);
    // In place of the model's, from the next turn on.
    void setChatTemplate(std::optional<std::string> jinja);
    const std::optional<std::string>& chatTemplate() const { return chatTemplate_; }

    PictureEncoder& encoder() { return encoder_; }
    const PictureEncoder& encoder() const { return encoder_; }
    const Turn* turnFor(const Id& reply) const;
    // The one that the others wait for; null if there is none.
    const Turn* current() const { return turns_.empty() ? nullptr : turns_.front().get(); }
    bool busy(const Id& conversation) const;
    bool idle() const { return turns_.empty(); }

signals:
    void turnsChanged();
    void turnProgressed(const dray::app::Id& reply);
    void replyEnded(const dray::app::Id& conversation, const dray::app::Id& reply, double secondsSinceSent);
    void chatTemplateChanged();

protected:
    // The reply is in the store. If it has text already, the model goes on from there.
    void enqueue(const Id& conversation, const Id& reply);
    ConversationStore& store() const { return store_; }
    ModelSlot& slot() const { return slot_; }

private:
    using Shared = std::shared_ptr<Turn>;

    void onModelState();
    void watchIdleness();
    std::optional<StateKeeping> keepingOf(const Id& conversation) const;
    void advance();
    void fit(const Shared& turn);
    void look(const Shared& turn, const Thread& thread, size_t first);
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
    Titler titler_;
    Preparer preparer_;
    std::deque<Shared> turns_;
    Encodings lastSeen_;  // for the next turn, which then needs no disk
    std::optional<std::string> chatTemplate_;
    std::optional<uint64_t> savedStatesLimit_;
    bool serving_ = false;
    QTimer idleTimer_;
};

}  // namespace dray::app
