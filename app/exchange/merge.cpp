#include "app/exchange/merge.h"

#include <utility>

namespace dray::app {
namespace {

// A reply that broke off, and has been continued elsewhere.
bool carriesOn(const Message& incoming, const Message& own) {
    const auto lengthens = [&](Part::Kind kind) { return incoming.text(kind).starts_with(own.text(kind)); };
    return own.role == Role::Assistant && own.status != Status::Streaming && incoming.parts != own.parts &&
           lengthens(Part::Kind::Text) && lengthens(Part::Kind::Reasoning);
}

}  // namespace

ConversationSummary mergeInto(History& history, Conversation incoming, ImportReport& report) {
    std::optional<Conversation> own = history.load(incoming.id);
    if (!own) {
        history.save(incoming);
        ++report.added;
        return summaryOf(incoming);
    }
    const std::vector<Message> stored = std::exchange(own->messages, {});
    std::unordered_map<std::string_view, const Message*> known;
    for (const Message& message : stored) known.emplace(message.id, &message);
    int64_t count = std::ssize(stored);
    for (Message& message : incoming.messages) {
        const auto found = known.find(message.id);
        if (found == known.end()) {
            ++count;
        } else if (carriesOn(message, *found->second)) {
            message.deleted = found->second->deleted;
        } else {
            continue;
        }
        own->messages.push_back(std::move(message));
    }
    if (!own->messages.empty() && incoming.updatedAt >= own->updatedAt) {
        own->updatedAt = incoming.updatedAt;
        own->leaf = incoming.leaf;
    }
    const bool changed = std::exchange(own->removedAt, 0) != 0 || !own->messages.empty();
    if (changed) history.save(*own);
    ++(changed ? report.updated : report.unchanged);
    ConversationSummary summary = summaryOf(*own);
    summary.messages = count;
    return summary;
}

}  // namespace dray::app
