#include "app/chat/conversation_store.h"

#include <algorithm>

namespace dray::app {

ConversationStore::ConversationStore(std::filesystem::path file)
    : attachments_(file), savedStates_(file), disk_(std::move(file)) {
    saveTimer_.setSingleShot(true);
    connect(&saveTimer_, &QTimer::timeout, this, &ConversationStore::saveChanges);
    connect(&disk_, &HistoryThread::retryDue, this, &ConversationStore::saveChanges);
    connect(&disk_, &HistoryThread::changedElsewhere, this, &ConversationStore::refresh);
    connect(&disk_, &HistoryThread::problemChanged, this, &ConversationStore::problemChanged);
    refresh();
}

ConversationStore::~ConversationStore() {
    saveChanges();
    for (auto& [conversation, hold] : holds_) letGo(std::move(hold));
}

void ConversationStore::open(const Id& conversation) {
    withConversation(conversation, [](const Conversation&) {});
}

const Conversation* ConversationStore::find(const Id& conversation) const {
    const auto found = open_.find(conversation);
    return found == open_.end() ? nullptr : &found->second;
}

Id ConversationStore::create(std::string title) {
    Id id = newId();
    const Time time = now();
    open_[id] = {
        .id = id, .title = std::move(title), .updatedAt = time, .createdAt = time, .settings = unbegunSettings_};
    setDraft({}, {});
    return id;
}

Id ConversationStore::add(const Id& conversation, Id parent, std::vector<Message> chain) {
    Conversation& target = open_.at(conversation);
    target.updatedAt = now();
    for (Message& message : chain) {
        message.id = newId();
        message.parent = std::exchange(parent, message.id);
        message.createdAt = target.updatedAt;
        unsaved_[conversation].insert(message.id);
        target.messages.push_back(std::move(message));
    }
    target.leaf = parent;
    markUnsaved(conversation, Save::Now);
    index_.put(summaryOf(target));
    emit listChanged();
    emit conversationChanged(conversation);
    return parent;
}

void ConversationStore::update(const Id& conversation, const Id& message, Save save,
                               const std::function<void(Message&)>& change) {
    const auto found = open_.find(conversation);
    Message* target = found == open_.end() ? nullptr : found->second.find(message);
    if (target == nullptr) return;
    change(*target);
    unsaved_[conversation].insert(message);
    markUnsaved(conversation, save);
    emit messageChanged(conversation, message);
}

void ConversationStore::showBranch(const Id& conversation, const Id& message) {
    withConversation(conversation, [this, message](Conversation& target) {
        const Message* wanted = target.find(message);
        if (wanted == nullptr || std::ranges::count(target.branchTo(target.leaf), wanted) > 0) return;
        target.leaf = target.newestUnder(message);
        markUnsaved(target.id, Save::Now);
        emit conversationChanged(target.id);
    });
}

void ConversationStore::editInMemory(const Id& conversation, const Edit& change) {
    lastChange_[conversation] = ++changes_;
    if (const auto found = open_.find(conversation); found != open_.end()) {
        change(found->second);
    } else {
        editsOnOpening_.emplace(conversation, change);
    }
    const ConversationSummary* listed = index_.find(conversation);
    if (listed == nullptr) return;
    Conversation head{.id = listed->id,
                      .title = listed->title,
                      .updatedAt = listed->updatedAt,
                      .pinned = listed->pinned,
                      .folder = listed->folder,
                      .removedAt = listed->removedAt};
    change(head);
    ConversationSummary summary = summaryOf(head);
    summary.messages = listed->messages;
    if (summary != *listed) index_.put(summary);
}

void ConversationStore::edit(const Id& conversation, const Edit& change, Save save) {
    editInMemory(conversation, change);
    if (open_.contains(conversation)) return markUnsaved(conversation, save);
    disk_.insist([conversation, change](History& history) { history.amend(conversation, change); });
}

void ConversationStore::rename(const Id& conversation, const std::string& title) {
    edit(conversation, [title](Conversation& target) {
        target.title = title;
        target.titled = true;
    });
    emit listChanged();
}

void ConversationStore::setPinned(const Id& conversation, bool pinned) {
    edit(conversation, [pinned](Conversation& target) { target.pinned = pinned; });
    emit listChanged();
}

void ConversationStore::moveToFolder(const Id& conversation, const std::string& folder) {
    edit(conversation, [folder](Conversation& target) { target.folder = folder; });
    emit listChanged();
}

void ConversationStore::addFolder(const std::string& name) {
    if (name.empty() || !index_.folders.insert(name).second) return;
    lastFolderChange_ = ++changes_;
    disk_.insist([name](History& history) { history.addFolder(name); });
    emit listChanged();
}

void ConversationStore::renameFolder(const std::string& from, const std::string& to) {
    if (from.empty() || from == to) return;
    disk_.insist([from, to](History& history) { history.renameFolder(from, to); });
    lastFolderChange_ = ++changes_;
    for (auto* summaries : {&index_.list, &index_.removed}) {
        for (ConversationSummary& summary : *summaries) {
            if (summary.folder != from) continue;
            summary.folder = to;  // so that it stays where it is in the list
            editInMemory(summary.id, [to](Conversation& target) { target.folder = to; });
        }
    }
    if (!to.empty()) index_.folders.insert(to);
    index_.folders.erase(from);
    emit listChanged();
}

void ConversationStore::remove(const Id& conversation) {
    edit(conversation, [time = now()](Conversation& target) { target.removedAt = time; });
    emit listChanged();
}

void ConversationStore::restore(const Id& conversation) {
    edit(conversation, [](Conversation& target) { target.removedAt = 0; });
    emit listChanged();
}

void ConversationStore::purge(const Id& conversation) {
    const Id id = conversation;  // NOLINT(performance-unnecessary-copy-initialization): it may lie in the index
    disk_.insist([id](History& history) { history.purge(id); });
    disk_.tidy();
    while (auto held = holds_.extract(id)) letGo(std::move(held.mapped()));
    lastChange_[id] = ++changes_;
    unsaved_.erase(id);
    open_.erase(id);
    if (drafts_.contains(id)) drafts_[id] = {};
    index_.erase(id);
    emit listChanged();
}

const ReplySettings& ConversationStore::settingsOf(const Id& conversation) const {
    static const ReplySettings unknown;
    if (conversation.empty()) return unbegunSettings_;
    const Conversation* found = find(conversation);
    return found == nullptr ? unknown : found->settings;
}

void ConversationStore::setSettings(const Id& conversation, ReplySettings settings) {
    if ((conversation.empty() || open_.contains(conversation)) && settings == settingsOf(conversation)) return;
    if (conversation.empty()) {
        unbegunSettings_ = std::move(settings);
    } else {
        edit(conversation, [settings](Conversation& target) { target.settings = settings; }, Save::Soon);
    }
    emit settingsChanged(conversation);
}

const Draft& ConversationStore::draftOf(const Id& conversation) const {
    static const Draft none;
    const auto found = drafts_.find(conversation);
    return found == drafts_.end() ? none : found->second;
}

void ConversationStore::setDraft(const Id& conversation, Draft draft) {
    if (draft == draftOf(conversation)) return;
    drafts_[conversation] = std::move(draft);
    unsavedDrafts_.insert(conversation);
    saveSoon();
}

void ConversationStore::search(const std::string& text, std::function<void(std::vector<ChatHit>)> onHits) {
    std::exchange(search_, {}).request_stop();
    const std::stop_token stop = search_.get_token();
    const auto answer = [stop, onHits = std::move(onHits)](std::vector<ChatHit> hits) {
        if (!stop.stop_requested()) onHits(std::move(hits));
    };
    saveChanges();
    disk_.read([stop, text](const History& history) { return history.search(stop.stop_requested() ? "" : text); },
               answer, [answer] { answer({}); });
}

void ConversationStore::keep(const Id& conversation, Hold hold) {
    const std::string hash = holds_.emplace(conversation, std::move(hold))->second.hash;
    saveChanges();
    const auto isSaved = [conversation, hash](const History& history) {
        const auto isIt = [&](const Part& part) { return part.attachment.hash == hash; };
        const auto hasIt = [&](const Message& message) { return std::ranges::any_of(message.parts, isIt); };
        const std::optional<Conversation> saved = history.load(conversation);
        return saved && std::ranges::any_of(saved->messages, hasIt);
    };
    // A hold is an open file, so it goes as soon as the history speaks for the attachment.
    disk_.read(isSaved, [this, conversation, hash](bool saved) {
        const auto [first, last] = holds_.equal_range(conversation);
        const auto held = std::find_if(first, last, [&](const auto& entry) { return entry.second.hash == hash; });
        if (saved && held != last) letGo(std::move(holds_.extract(held).mapped()));
    });
}

void ConversationStore::release(Hold hold) {
    const auto isIt = [&](const Part& part) { return part.attachment.hash == hold.hash; };
    for (const auto& [conversation, draft] : drafts_) {
        if (std::ranges::any_of(draft.attachments, isIt)) return keep(conversation, std::move(hold));
    }
    letGo(std::move(hold));
}

void ConversationStore::letGo(Hold hold) {
    // With no history to ask, the file stays.
    disk_.write([held = std::make_shared<Hold>(std::move(hold))](History& history) {
        held->lock.reset();
        history.discardIfUnused(held->hash);
    });
}

}  // namespace dray::app
