#pragma once

#include <QObject>
#include <QTimer>
#include <map>
#include <set>

#include "app/chat/worker.h"
#include "app/history/history.h"

namespace dray::app {

// The history, for a thread that must not wait. A change holds in memory at once and reaches the disk from another
// thread. What cannot be saved stays in memory, and is tried again.
class ConversationStore : public QObject {
    Q_OBJECT

public:
    enum class Save { Now, Soon };  // soon is within half a second

    explicit ConversationStore(std::filesystem::path file);
    ~ConversationStore() override;

    // Most recent first. Empty until `listed`.
    const std::vector<ConversationSummary>& list() const { return list_; }
    bool listed() const { return listed_; }
    // Why conversations are not being saved; empty if they are.
    const std::string& problem() const { return problem_; }

    // Brings a conversation into memory, where it stays. `conversationChanged` follows, unless it is there already.
    void open(const Id& conversation);
    // Null if it is not in memory.
    const Conversation* find(const Id& conversation) const;

    Id create(std::string title);
    // Adds a chain of messages under `parent`, and shows that branch. Returns the id that the last one is given.
    Id add(const Id& conversation, Id parent, std::vector<Message> chain);
    void update(const Id& conversation, const Id& message, Save save, const std::function<void(Message&)>& change);
    // Shows the newest branch through `message`.
    void showBranch(const Id& conversation, const Id& message);
    void rename(const Id& conversation, const std::string& title);
    void remove(const Id& conversation);

    const Attachments& attachments() const { return attachments_; }
    // Takes over the hold on an attachment of this conversation's, which may yet fail to be saved.
    void keep(const Id& conversation, Hold hold);
    // Lets go of an attachment, and deletes it if nothing else has it.
    void release(Hold hold);

signals:
    void listChanged();
    void conversationChanged(const dray::app::Id& conversation);  // which messages it shows
    void messageChanged(const dray::app::Id& conversation, const dray::app::Id& message);
    void problemChanged();

private:
    void withConversation(const Id& conversation, const std::function<void(Conversation&)>& action);
    void relist(const Conversation& conversation);
    void saveChanges();
    void retryLater(const Id& conversation, const Failure& failure);
    void setProblem(const std::string& problem);
    History& history();

    std::vector<ConversationSummary> list_;
    bool listed_ = false;
    std::string problem_;
    std::map<Id, Conversation> open_;
    std::map<Id, std::set<Id>> unsaved_;  // conversations, and their messages
    std::multimap<Id, Hold> holds_;
    QTimer saveTimer_;

    std::filesystem::path file_;
    Attachments attachments_;
    std::unique_ptr<History> history_;  // the worker's
    Worker worker_;
};

}  // namespace dray::app
