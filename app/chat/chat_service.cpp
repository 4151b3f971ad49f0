#include "app/chat/chat_service.h"

#include <algorithm>

namespace dray::app {
namespace {

Message emptyReply() { return {.role = Role::Assistant, .status = Status::Streaming}; }

}  // namespace

const Message* ChatService::settled(const Id& conversation, const Id& message) const {
    const Conversation* tree = store().find(conversation);
    return tree == nullptr || turnFor(message) != nullptr ? nullptr : tree->find(message);
}

Id ChatService::send(const Id& conversation, const std::string& text, const std::vector<Part>& attachments) {
    const std::string& subject = text.empty() && !attachments.empty() ? attachments.front().attachment.name : text;
    Id id = conversation.empty() ? store().create(titleFrom(subject)) : conversation;
    Message message{.role = Role::User, .parts = attachments};
    message.append(Part::Kind::Text, text);
    enqueue(id, store().add(id, store().find(id)->leaf, {message, emptyReply()}));
    return id;
}

void ChatService::edit(const Id& conversation, const Id& message, const std::string& text) {
    const Message* old = settled(conversation, message);
    if (old == nullptr) return;
    Message version{.role = old->role, .parts = old->parts};
    std::erase_if(version.parts, [](const Part& part) { return part.kind == Part::Kind::Text; });
    version.append(Part::Kind::Text, text);
    if (version.parts.empty()) return;
    if (version.role == Role::User) {
        const Id reply = store().add(conversation, old->parent, {version, emptyReply()});
        enqueue(conversation, reply);
        return stop(conversation, reply);
    }
    version.edited = true;
    version.model = old->model;
    version.firstSeen = old->firstSeen;
    version.statistics.reasoningSeconds = old->statistics.reasoningSeconds;
    store().add(conversation, old->parent, {version});
}

void ChatService::setDeleted(const Id& conversation, const Id& message, bool deleted) {
    if (settled(conversation, message) == nullptr) return;
    store().update(conversation, message, ConversationStore::Save::Now, [=](Message& own) { own.deleted = deleted; });
}

void ChatService::regenerate(const Id& conversation, const Id& reply) {
    const Message* old = settled(conversation, reply);
    if (old == nullptr || old->role != Role::Assistant) return;
    if (!old->parts.empty() || old->deleted || store().find(conversation)->leaf != reply) {
        return enqueue(conversation, store().add(conversation, old->parent, {emptyReply()}));
    }
    store().update(conversation, reply, ConversationStore::Save::Soon, [](Message& own) { own.tokens.clear(); });
    enqueueAgain(conversation, reply);
}

bool ChatService::canContinue(const Id& conversation, const Id& reply) const {
    const Message* begun = settled(conversation, reply);
    return begun != nullptr && begun->role == Role::Assistant && !begun->parts.empty() && !begun->deleted &&
           begun->status != Status::Streaming && (begun->status != Status::Complete || begun->edited) &&
           store().find(conversation)->leaf == reply;
}

void ChatService::continueReply(const Id& conversation, const Id& reply) {
    if (canContinue(conversation, reply)) enqueueAgain(conversation, reply);
}

void ChatService::retry(const Id& conversation, const Id& reply) {
    canContinue(conversation, reply) ? enqueueAgain(conversation, reply) : regenerate(conversation, reply);
}

void ChatService::continueOnCpu(const Id& conversation, const Id& reply) {
    const Message* broken = settled(conversation, reply);
    if (broken == nullptr || broken->failure.remedy != Remedy::UseCpu) return;
    slot().setAvoidsGpus(true);
    enqueueAgain(conversation, reply);
}

void ChatService::dropOldTurns(const Id& conversation, const Id& reply) {
    if (settled(conversation, reply) == nullptr) return;
    ReplySettings settings = store().settingsOf(conversation);
    settings.dropsOldTurns = true;
    store().setSettings(conversation, std::move(settings));
    retry(conversation, reply);
}

void ChatService::retryWithLessDetail(const Id& conversation, const Id& reply) {
    const Message* refused = settled(conversation, reply);
    if (refused == nullptr || refused->failure.remedy != Remedy::LessDetail) return;
    Detail most = Detail::Low;
    if (const LoadedModel& model = slot().model(); model.vision.sees()) {
        const Conversation& tree = *store().find(conversation);
        const Thread thread(tree, refused->parent, std::nullopt);
        const std::vector<Attachment> own = tree.find(refused->parent)->pictures();
        const int all = model.vision.cost(picturesIn(thread.request(thread.firstSeen).messages));
        most = model.vision.detailToFit(own, model.plan.context - (all - model.vision.cost(own))).value_or(most);
    }
    store().update(conversation, refused->parent, ConversationStore::Save::Soon, [most](Message& question) {
        for (Part& part : question.parts) {
            if (part.kind == Part::Kind::Picture) part.attachment.detail = std::min(part.attachment.detail, most);
        }
    });
    regenerate(conversation, reply);
}

void ChatService::enqueueAgain(const Id& conversation, const Id& reply) {
    store().update(conversation, reply, ConversationStore::Save::Now, [](Message& message) {
        message.status = Status::Streaming;
        message.failure = {};
    });
    enqueue(conversation, reply);
}

}  // namespace dray::app
