#pragma once

#include <map>

#include "app/history/conversation.h"
#include "app/history/database.h"

namespace dray::app {

struct SearchLimits {
    size_t hits = 100;
    int messagesPerConversation = 5;
};

// The history's full-text index. Conversations and messages are given by the numbers of their rows.
class SearchIndex {
public:
    explicit SearchIndex(const Database& database) : database_(database) {}

    // FTS5 is many times quicker if other statements do not come between its own, so these wait for `write`.
    void noteTitle(int64_t conversation, const std::string& title);
    void noteMessage(int64_t message, const std::vector<Part>& parts);
    void write();
    void forgetNotes();

    // Call it while the conversation's rows are still there. Its words stay in the file until `tidy` is done.
    void erase(int64_t conversation);
    // Does a moment's work, and says whether there may be more.
    bool tidy();

    // Titles first, and then the newest messages; recent conversations first within each.
    std::vector<ChatHit> search(std::string_view text, SearchLimits limits) const;

private:
    const Database& database_;
    std::map<int64_t, std::string> titles_;
    std::map<int64_t, std::string> messages_;
    bool erased_ = false;  // since tidying began
};

}  // namespace dray::app
