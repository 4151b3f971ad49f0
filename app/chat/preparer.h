#pragma once

#include "app/chat/conversation_store.h"
#include "app/chat/model_slot.h"

namespace dray::app {

// Has the loaded model read a conversation, or a new chat's system prompt, while the user writes the next message.
class Preparer : public QObject {
    Q_OBJECT

public:
    Preparer(ConversationStore& store, ModelSlot& slot);
    ~Preparer() override { attempt_.request_stop(); }

    // Whether it has begun on this conversation as it now is. An empty one is the chat that is not yet begun.
    bool hasBegun(const Id& conversation) const { return conversation_ == conversation; }
    bool busy() const { return busy_; }
    void begin(const Id& conversation, ChatRequest request);
    // Whether what it reads is the start of this request, which then loses nothing by waiting for it.
    bool leadsTo(const ChatRequest& request) const;
    void giveWay();

signals:
    void progressed(const dray::Progress& progress);
    void busyChanged();

private:
    void setBusy(bool busy);

    ModelSlot& slot_;
    std::optional<Id> conversation_;
    ChatRequest request_;
    bool busy_ = false;
    std::stop_source attempt_;
};

}  // namespace dray::app
