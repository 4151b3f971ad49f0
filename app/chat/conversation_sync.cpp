// How ConversationStore keeps its memory and the disk alike.

#include <algorithm>
#include <unordered_map>

#include "app/chat/conversation_store.h"

namespace dray::app {
namespace {

constexpr int kSaveMilliseconds = 500;

// With only these of its messages.
Conversation excerptOf(Conversation& whole, const std::set<Id>& wanted) {
    std::vector<Message> messages = std::exchange(whole.messages, {});
    Conversation excerpt = whole;
    whole.messages = std::move(messages);
    for (const Message& message : whole.messages) {
        if (wanted.contains(message.id)) excerpt.messages.push_back(message);
    }
    return excerpt;
}

}  // namespace

struct ConversationStore::Snapshot {
    ConversationIndex index;
    std::map<Id, Draft> drafts;
    std::vector<Conversation> open;
};

void ConversationStore::withConversation(const Id& conversation, const Edit& action) {
    if (const auto found = open_.find(conversation); found != open_.end()) return action(found->second);
    const auto arrive = [this, conversation, action](std::optional<Conversation> loaded) {
        if (!loaded) return refresh();  // another process purged it
        if (index_.find(conversation) == nullptr && lastChange_.contains(conversation)) return;  // or this one
        Conversation& target = open_.try_emplace(conversation, std::move(*loaded)).first->second;
        const auto [first, last] = editsOnOpening_.equal_range(conversation);
        for (auto pending = first; pending != last; ++pending) pending->second(target);
        editsOnOpening_.erase(first, last);
        action(target);
        emit conversationChanged(conversation);
        emit settingsChanged(conversation);
    };
    disk_.read([conversation](const History& history) { return history.load(conversation); }, arrive);
}

void ConversationStore::markUnsaved(const Id& conversation, Save save) {
    unsaved_.try_emplace(conversation);
    lastChange_[conversation] = ++changes_;
    if (save == Save::Now) return saveChanges();
    saveSoon();
}

void ConversationStore::saveSoon() {
    if (!saveTimer_.isActive()) saveTimer_.start(kSaveMilliseconds);
}

void ConversationStore::saveChanges() {
    saveTimer_.stop();
    if (unsaved_.empty() && unsavedDrafts_.empty()) return;
    std::vector<Conversation> changes;
    changes.reserve(unsaved_.size());
    for (const auto& [id, messages] : unsaved_) changes.push_back(excerptOf(open_.at(id), messages));
    std::map<Id, Draft> drafts;
    for (const Id& id : unsavedDrafts_) drafts[id] = draftOf(id);

    // Drafts come last: one that was sent keeps its attachments until its message has them.
    auto save = [changes = std::move(changes), drafts = std::move(drafts)](History& history) {
        for (const Conversation& conversation : changes) history.save(conversation);
        for (const auto& [conversation, draft] : drafts) history.saveDraft(conversation, draft);
    };
    disk_.write(std::move(save),
                [this, failed = std::exchange(unsaved_, {}), failedDrafts = std::exchange(unsavedDrafts_, {})] {
                    unsavedDrafts_.insert(failedDrafts.begin(), failedDrafts.end());
                    for (const auto& [id, messages] : failed) {
                        const Conversation* whole = find(id);
                        if (whole == nullptr) continue;
                        // All of it: the disk may lack the parents of what failed.
                        std::set<Id>& again = unsaved_[id];
                        for (const Message& message : whole->messages) again.insert(message.id);
                    }
                });
}

void ConversationStore::whenSaved(const std::function<void()>& then) {
    saveChanges();
    disk_.afterwards(then);
}

void ConversationStore::refresh() {
    saveChanges();
    std::vector<Id> open;
    open.reserve(open_.size());
    for (const auto& [id, conversation] : open_) open.push_back(id);
    disk_.read(
        [open](const History& history) {
            Snapshot stored{{history.list(), history.removed(), history.folders()}, history.drafts()};
            for (const Id& id : open) {
                if (auto conversation = history.load(id)) stored.open.push_back(std::move(*conversation));
            }
            return stored;
        },
        [this, since = changes_](Snapshot stored) { adopt(std::move(stored), since); },
        [this] {
            if (!std::exchange(listed_, true)) emit listChanged();
        });
}

void ConversationStore::adopt(Snapshot stored, uint64_t since) {
    // The disk lacks what was changed here since it was asked, and whatever has failed to be saved.
    std::set<Id> changedHere;
    if (!problem().empty()) since = 0;
    for (const auto& [id, change] : lastChange_) {
        if (change <= since && !unsaved_.contains(id)) continue;
        changedHere.insert(id);
        if (const ConversationSummary* own = index_.find(id)) {
            stored.index.put(*own);
        } else {
            stored.index.erase(id);
        }
    }
    // Whatever is loaded from now on has these edits, and may have another process's later ones.
    std::erase_if(editsOnOpening_, [&](const auto& edit) { return !changedHere.contains(edit.first); });
    if (listed_ && lastFolderChange_ > since) stored.index.folders = index_.folders;
    const bool first = !std::exchange(listed_, true);
    const bool differs = stored.index != index_;
    index_ = std::move(stored.index);

    std::vector<Id> newDrafts;
    for (auto& [id, draft] : stored.drafts) {
        if (drafts_.try_emplace(id, std::move(draft)).second) newDrafts.push_back(id);
    }
    for (Conversation& conversation : stored.open) {
        const bool changed = changedHere.contains(conversation.id);
        adopt(std::move(conversation), changed);
    }
    if (first || differs) emit listChanged();
    for (const Id& id : newDrafts) emit draftLoaded(id);
    while (!removed().empty() && removed().back().removedAt < now() - kRestorableFor) purge(removed().back().id);
}

void ConversationStore::adopt(Conversation stored, bool changedHere) {
    const auto found = open_.find(stored.id);
    if (found == open_.end() || found->second == stored) return;
    Conversation& own = found->second;
    std::unordered_map<Id, size_t> places;
    for (const Message& message : own.messages) places.emplace(message.id, places.size());
    std::vector<Id> rewritten;
    for (Message& message : stored.messages) {
        const auto place = places.find(message.id);
        if (place == places.end()) {
            own.messages.push_back(std::move(message));
        } else if (!changedHere && own.messages[place->second] != message) {
            rewritten.push_back(message.id);
            own.messages[place->second] = std::move(message);
        }
    }
    if (!changedHere) {
        stored.messages = std::move(own.messages);
        own = std::move(stored);
    }
    emit conversationChanged(found->first);
    emit settingsChanged(found->first);
    for (const Id& message : rewritten) emit messageChanged(found->first, message);
}

}  // namespace dray::app
