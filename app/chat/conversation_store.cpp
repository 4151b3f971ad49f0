#include "app/chat/conversation_store.h"

#include <algorithm>

namespace dray::app {
namespace {

constexpr int kSaveMilliseconds = 500;
constexpr int kRetryMilliseconds = 3000;

}  // namespace

ConversationStore::ConversationStore(std::filesystem::path file) : file_(std::move(file)), attachments_(file_) {
    saveTimer_.setSingleShot(true);
    connect(&saveTimer_, &QTimer::timeout, this, &ConversationStore::saveChanges);

    const auto showList = [this](const std::vector<ConversationSummary>& stored) {
        list_.insert(list_.end(), stored.begin(), stored.end());  // after any that were begun meanwhile
        listed_ = true;
        emit listChanged();
    };
    worker_.run([this, showList] { worker_.deliver([showList, stored = history().list()] { showList(stored); }); },
                [this, showList](const Failure& failure) {
                    setProblem(failure.message);
                    showList({});
                });
}

ConversationStore::~ConversationStore() {
    saveChanges();
    for (auto& [conversation, hold] : holds_) release(std::move(hold));
}

History& ConversationStore::history() {
    if (!history_) history_ = std::make_unique<History>(file_);
    return *history_;
}

void ConversationStore::open(const Id& conversation) {
    withConversation(conversation, [](const Conversation&) {});
}

void ConversationStore::withConversation(const Id& conversation, const std::function<void(Conversation&)>& action) {
    if (const auto found = open_.find(conversation); found != open_.end()) {
        action(found->second);
        return;
    }
    const auto arrive = [this, conversation, action](const std::optional<Conversation>& loaded) {
        const auto isIt = [&](const ConversationSummary& summary) { return summary.id == conversation; };
        if (!loaded) {
            remove(conversation);  // another process deleted it
        } else if (std::any_of(list_.begin(), list_.end(), isIt)) {
            action(open_.try_emplace(conversation, *loaded).first->second);
            emit conversationChanged(conversation);
        }
    };
    worker_.run([this, conversation,
                 arrive] { worker_.deliver([arrive, loaded = history().load(conversation)] { arrive(loaded); }); },
                [this](const Failure& failure) { setProblem(failure.message); });
}

const Conversation* ConversationStore::find(const Id& conversation) const {
    const auto found = open_.find(conversation);
    return found == open_.end() ? nullptr : &found->second;
}

Id ConversationStore::create(std::string title) {
    Id id = newId();
    open_[id] = {.id = id, .title = std::move(title), .updatedAt = now()};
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
    saveChanges();
    relist(target);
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
    if (save == Save::Now) {
        saveChanges();
    } else if (!saveTimer_.isActive()) {
        saveTimer_.start(kSaveMilliseconds);
    }
    emit messageChanged(conversation, message);
}

void ConversationStore::showBranch(const Id& conversation, const Id& message) {
    withConversation(conversation, [this, message](Conversation& target) {
        target.leaf = target.newestUnder(message);
        unsaved_.try_emplace(target.id);
        saveChanges();
        emit conversationChanged(target.id);
    });
}

void ConversationStore::rename(const Id& conversation, const std::string& title) {
    withConversation(conversation, [this, title](Conversation& target) {
        target.title = title;
        unsaved_.try_emplace(target.id);
        saveChanges();
        relist(target);
    });
}

void ConversationStore::remove(const Id& conversation) {
    worker_.run([this, conversation] { history().remove(conversation); },
                [this](const Failure& failure) { setProblem(failure.message); });
    while (auto held = holds_.extract(conversation)) release(std::move(held.mapped()));
    unsaved_.erase(conversation);
    open_.erase(conversation);
    std::erase_if(list_, [&](const ConversationSummary& summary) { return summary.id == conversation; });
    emit listChanged();
}

void ConversationStore::keep(const Id& conversation, Hold hold) { holds_.emplace(conversation, std::move(hold)); }

void ConversationStore::release(Hold hold) {
    worker_.run(
        [this, held = std::make_shared<Hold>(std::move(hold))] {
            held->lock.reset();
            history().discardIfUnused(held->hash);
        },
        [](const Failure&) {});  // with no history to ask, the file stays
}

void ConversationStore::relist(const Conversation& conversation) {
    std::erase_if(list_, [&](const ConversationSummary& summary) { return summary.id == conversation.id; });
    const auto older = [&](const ConversationSummary& summary) { return summary.updatedAt <= conversation.updatedAt; };
    list_.insert(std::find_if(list_.begin(), list_.end(), older),
                 {conversation.id, conversation.title, conversation.updatedAt, std::ssize(conversation.messages)});
    emit listChanged();
}

void ConversationStore::saveChanges() {
    saveTimer_.stop();
    for (const auto& [id, messages] : std::exchange(unsaved_, {})) {
        const Conversation& whole = open_.at(id);
        Conversation changes{whole.id, whole.title, whole.updatedAt, whole.leaf};
        for (const Message& message : whole.messages) {
            if (messages.contains(message.id)) changes.messages.push_back(message);
        }
        worker_.run(
            [this, changes = std::move(changes)] {
                history().save(changes);
                worker_.deliver([this] { setProblem(""); });
            },
            [this, conversation = whole.id](const Failure& failure) { retryLater(conversation, failure); });
    }
}

void ConversationStore::retryLater(const Id& conversation, const Failure& failure) {
    setProblem(failure.message);
    const Conversation* whole = find(conversation);
    if (whole == nullptr) return;
    // All of it: the disk may lack the parents of what failed.
    for (const Message& message : whole->messages) unsaved_[conversation].insert(message.id);
    saveTimer_.start(kRetryMilliseconds);
}

void ConversationStore::setProblem(const std::string& problem) {
    if (std::exchange(problem_, problem) != problem) emit problemChanged();
}

}  // namespace dray::app
