#include "app/chat/preparer.h"

#include <algorithm>

namespace dray::app {

Preparer::Preparer(ConversationStore& store, ModelSlot& slot) : slot_(slot) {
    const auto outdate = [this](const Id& conversation) {
        if (hasBegun(conversation)) conversation_.reset();
    };
    connect(&slot, &ModelSlot::stateChanged, this, &Preparer::giveWay);
    connect(&store, &ConversationStore::conversationChanged, this, outdate);
    connect(&store, &ConversationStore::settingsChanged, this, outdate);
}

void Preparer::begin(const Id& conversation, ChatRequest request) {
    std::exchange(attempt_, {}).request_stop();
    conversation_ = conversation;
    request_ = std::move(request);
    setBusy(true);
    Worker& thread = slot_.engineThread();
    const std::stop_token stop = attempt_.get_token();
    const auto report = [this, &thread, stop](const Progress& progress) {
        thread.deliverUnless(stop, [this, progress] { emit progressed(progress); });
    };
    thread.runUnless(
        stop,
        [&engine = slot_.engine(), request = request_, stop, report] {
            engine.prepare(request, {stop, report});
            return false;
        },
        std::bind_front(&Preparer::setBusy, this),
        [this](const Failure&) { setBusy(false); });  // the turn will meet the same, and say so
}

bool Preparer::leadsTo(const ChatRequest& request) const {
    return request.thinking == request_.thinking && request.settings.chatTemplate == request_.settings.chatTemplate &&
           std::ranges::mismatch(request_.messages, request.messages).in1 == request_.messages.end();
}

void Preparer::giveWay() {
    attempt_.request_stop();
    conversation_.reset();
    setBusy(false);
}

void Preparer::setBusy(bool busy) {
    if (std::exchange(busy_, busy) != busy) emit busyChanged();
}

}  // namespace dray::app
