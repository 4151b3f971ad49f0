#pragma once

#include <QObject>
#include <QTimer>
#include <map>
#include <set>

#include "app/chat/conversation_index.h"
#include "app/chat/history_thread.h"
#include "app/history/saved_states.h"

namespace dray::app {

// The history, for a thread that must not wait. A change holds in memory at once and reaches the disk from another
// thread. What cannot be saved stays in memory, and is tried again. What other processes write appears by itself.
class ConversationStore : public QObject {
    Q_OBJECT

public:
    enum class Save { Now, Soon };  // soon is within half a second

    explicit ConversationStore(std::filesystem::path file);
    ~ConversationStore() override;

    // Most recent first. Empty until `listed`.
    const std::vector<ConversationSummary>& list() const { return index_.list; }
    bool listed() const { return listed_; }
    // Why conversations are not being saved; empty if they are.
    const std::string& problem() const { return disk_.problem(); }

    // Brings a conversation into memory, where it stays. `conversationChanged` follows, unless it is there already.
    void open(const Id& conversation);
    // Null if it is not in memory.
    const Conversation* find(const Id& conversation) const;

    // Gives it the settings of the chat that is not yet begun, and clears that one's draft.
    Id create(std::string title);
    // Adds a chain of messages under `parent`, and shows that branch. Returns the id that the last one is given.
    Id add(const Id& conversation, Id parent, std::vector<Message> chain);
    void update(const Id& conversation, const Id& message, Save save, const std::function<void(Message&)>& change);
    // Shows the newest branch through `message`, unless it is shown. Opens the conversation if need be.
    void showBranch(const Id& conversation, const Id& message);
    // Calls `then` once the changes so far are on the disk, or `problem` says why they are not.
    void whenSaved(const std::function<void()>& then);

    // These need no conversation to be open, and each emits `listChanged`.
    void rename(const Id& conversation, const std::string& title);  // sets `titled`
    void setPinned(const Id& conversation, bool pinned);
    void moveToFolder(const Id& conversation, const std::string& folder);  // makes the folder; empty is none
    std::vector<std::string> folders() const { return {index_.folders.begin(), index_.folders.end()}; }
    void addFolder(const std::string& name);
    void renameFolder(const std::string& from, const std::string& to);
    void removeFolder(const std::string& name) { renameFolder(name, ""); }  // its chats stay
    // It can be restored for kRestorableFor, and is purged at the first start after that.
    void remove(const Id& conversation);
    void restore(const Id& conversation);
    const std::vector<ConversationSummary>& removed() const { return index_.removed; }
    void purge(const Id& conversation);

    // An empty id is the chat that is not yet begun. Another's settings are known once it is open.
    const ReplySettings& settingsOf(const Id& conversation) const;
    void setSettings(const Id& conversation, ReplySettings settings);
    // Every draft is known once the store is `listed`. A draft keeps its attachments from being deleted.
    const Draft& draftOf(const Id& conversation) const;
    void setDraft(const Id& conversation, Draft draft);

    // A newer search drops the older.
    void search(const std::string& text, std::function<void(std::vector<ChatHit>)> onHits);

    // A problem is empty after success.
    using OnExported = std::function<void(const std::string& problem)>;
    using OnImportProgress = std::function<void(int64_t done, int64_t total)>;
    using OnImported = std::function<void(const ImportReport&, const std::string& problem)>;
    // No `conversations` means all that are listed. The file's name decides between Markdown and JSON.
    void exportTo(std::vector<Id> conversations, const std::filesystem::path& file, const OnExported& onDone);
    // The list has what was imported when `onDone` is called. The store's destructor waits for it, so stop it first.
    void importFrom(const std::filesystem::path& file, const std::stop_token& stop, const OnImportProgress& onProgress,
                    const OnImported& onDone);

    const Attachments& attachments() const { return attachments_; }
    const SavedStates& savedStates() const { return savedStates_; }
    // Takes over the hold on an attachment of this conversation's, until that has been saved.
    void keep(const Id& conversation, Hold hold);
    // Lets go of an attachment, and deletes it if nothing else has it.
    void release(Hold hold);

signals:
    void listChanged();
    void conversationChanged(const dray::app::Id& conversation);  // which messages it shows
    void messageChanged(const dray::app::Id& conversation, const dray::app::Id& message);
    void settingsChanged(const dray::app::Id& conversation);  // also when it is opened
    void draftLoaded(const dray::app::Id& conversation);
    void problemChanged();

private:
    using Edit = History::Edit;
    struct Snapshot;

    void withConversation(const Id& conversation, const Edit& action);
    void edit(const Id& conversation, const Edit& change, Save save = Save::Now);
    void editInMemory(const Id& conversation, const Edit& change);
    void markUnsaved(const Id& conversation, Save save);
    void saveSoon();
    void saveChanges();
    void letGo(Hold hold);
    void refresh();
    void adopt(Snapshot stored, uint64_t since);
    void adopt(Conversation stored, bool changedHere);

    ConversationIndex index_;
    bool listed_ = false;
    std::map<Id, Conversation> open_;
    std::multimap<Id, Edit> editsOnOpening_;  // which a load that is under way may lack
    ReplySettings unbegunSettings_;
    std::map<Id, Draft> drafts_;
    std::multimap<Id, Hold> holds_;
    std::stop_source search_;

    std::map<Id, std::set<Id>> unsaved_;  // conversations, and their messages
    std::set<Id> unsavedDrafts_;
    QTimer saveTimer_;
    // A count of the changes, which tells what was changed here while the disk was being read.
    uint64_t changes_ = 0;
    std::map<Id, uint64_t> lastChange_;
    uint64_t lastFolderChange_ = 0;

    Attachments attachments_;
    SavedStates savedStates_;
    HistoryThread disk_;
    Worker exchange_;
};

}  // namespace dray::app
