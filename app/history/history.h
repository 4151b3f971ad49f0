#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "app/history/attachments.h"
#include "app/history/conversation.h"
#include "app/history/database.h"

class QLockFile;

namespace dray::app {

// The conversations on disk. Calls block and throw Error; make them from one thread at a time. Several processes may
// share the file.
class History {
public:
    // Makes the file if there is none, and marks as interrupted the replies whose process has ended. The
    // attachments that such a process held and never sent are deleted.
    explicit History(const std::filesystem::path& file);
    ~History();

    // Most recent first.
    std::vector<ConversationSummary> list() const;
    std::optional<Conversation> load(const Id& conversation) const;

    // Adds or updates the conversation and the messages given, in one step. Its other messages stay as they are.
    void save(const Conversation& changes);
    // Its attachments go too, unless something else has them.
    void remove(const Id& conversation);
    // Deletes an attachment, unless it is held or a message has it.
    void discardIfUnused(const std::string& hash);

private:
    std::unique_ptr<QLockFile> tryToLock(const Id& reply) const;
    void markAbandonedReplies();
    void saveMessage(const Id& conversation, const Message& message);

    Database database_;
    Attachments attachments_;
    // A streaming reply has a lock file, which tells other processes that its writer lives.
    std::map<Id, std::unique_ptr<QLockFile>> locks_;
};

}  // namespace dray::app
