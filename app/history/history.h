#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "app/history/attachments.h"
#include "app/history/conversation.h"
#include "app/history/database.h"
#include "app/history/search_index.h"

class QLockFile;

namespace dray::app {

// The conversations on disk. Calls block and throw Error; make them from one thread at a time. Several processes may
// share the file.
class History {
public:
    using Edit = std::function<void(Conversation&)>;

    // Makes the file if there is none, and marks as interrupted the replies whose process has ended. The
    // attachments that such a process held and never saved are deleted.
    explicit History(const std::filesystem::path& file);
    ~History();

    // Most recent first.
    std::vector<ConversationSummary> list() const { return summaries(false); }
    std::vector<ConversationSummary> removed() const { return summaries(true); }
    std::optional<Conversation> load(const Id& conversation) const;
    std::vector<ChatHit> search(std::string_view text, SearchLimits limits = {}) const;
    // Whether another connection has written since the last call, or since this one was opened.
    bool changedElsewhere();

    // Adds or updates the conversation and the messages given, in one step. Its other messages stay as they are.
    void save(const Conversation& changes);
    // Changes a conversation, if it is there, without reading its messages.
    void amend(const Id& conversation, const Edit& edit);
    // Makes one step of all that `work` saves, which is also far quicker.
    void together(const std::function<void()>& work);
    // Deletes it for good. Its attachments go too, unless something else has them, and its words once `tidy` is done.
    void purge(const Id& conversation);
    // Does a moment's work, and says whether there may be more.
    bool tidy();

    std::set<std::string> folders() const;
    void addFolder(const std::string& name);
    // To an empty name, its chats are left in no folder.
    void renameFolder(const std::string& from, const std::string& to);

    std::map<Id, Draft> drafts() const;
    // The attachments that it no longer has go, unless something else has them.
    void saveDraft(const Id& conversation, const Draft& draft);

    const Attachments& attachments() const { return attachments_; }
    // Deletes an attachment, unless it is held, or a message or a draft has it.
    void discardIfUnused(const std::string& hash);

private:
    std::vector<ConversationSummary> summaries(bool removed) const;
    std::unique_ptr<QLockFile> tryToLock(const Id& reply) const;
    void markAbandonedReplies();

    Database database_;
    SearchIndex index_;
    Attachments attachments_;
    int64_t dataVersion_ = 0;
    bool writing_ = false;
    // A streaming reply has a lock file, which tells other processes that its writer lives.
    std::map<Id, std::unique_ptr<QLockFile>> locks_;
};

}  // namespace dray::app
