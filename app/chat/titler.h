#pragma once

#include <set>

#include "app/chat/conversation_store.h"
#include "app/chat/model_slot.h"

namespace dray::app {

// Has the loaded model name a conversation while it has nothing else to do. The request goes on from the conversation,
// so the next turn still finds its prompt in the cache.
class Titler : public QObject {
public:
    Titler(ConversationStore& store, ModelSlot& slot);
    ~Titler() override { giveWay(); }

    // `request` ends with the model's reply. Nothing is done for a conversation that has a title, or has been tried.
    void name(const Id& conversation, ChatRequest request);
    void giveWay() { attempt_.request_stop(); }

private:
    ConversationStore& store_;
    ModelSlot& slot_;
    std::set<Id> tried_;
    std::stop_source attempt_;
};

// Empty if the model wrote something else than a title.
std::string titleIn(const Generation& generation);

}  // namespace dray::app
