#pragma once

#include "app/chat/turn_queue.h"

namespace dray::app {

// What a user does to a conversation, which is open in the store. Nothing here destroys a message.
class ChatService : public TurnQueue {
public:
    using TurnQueue::TurnQueue;

    // Adds the message to the branch that is shown, and queues its reply, which waits for a model if it must.
    // An empty `conversation` begins one. Returns its id.
    Id send(const Id& conversation, const std::string& text, const std::vector<Part>& attachments = {});
    // Adds a version with this text, and the same attachments. A question's is answered anew.
    void edit(const Id& conversation, const Id& message, const std::string& text);
    // Hides a message from the model, or shows it again.
    void setDeleted(const Id& conversation, const Id& message, bool deleted);
    // Queues another version of a reply. One that is still empty is written in place.
    void regenerate(const Id& conversation, const Id& reply);

    // Whether the reply ends the branch that is shown, and was cut short or edited.
    bool canContinue(const Id& conversation, const Id& reply) const;
    void continueReply(const Id& conversation, const Id& reply);

    // These try again after a failure, going on from whatever the reply has.
    void retry(const Id& conversation, const Id& reply);
    void continueOnCpu(const Id& conversation, const Id& reply);
    void dropOldTurns(const Id& conversation, const Id& reply);
    // With as much of the detail of its question's pictures as fits.
    void retryWithLessDetail(const Id& conversation, const Id& reply);

private:
    // Null if there is none, or it is being written.
    const Message* settled(const Id& conversation, const Id& message) const;
    void enqueueAgain(const Id& conversation, const Id& reply);
};

}  // namespace dray::app
