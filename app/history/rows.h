#pragma once

#include <optional>

#include "app/history/conversation.h"
#include "app/history/database.h"

// Conversations to and from their tables. An int64_t is the number of a row.
namespace dray::app {

// A conversation without its messages.
struct Head {
    int64_t number = 0;
    Conversation conversation;
};

std::optional<Head> readHead(const Database& database, const Id& conversation);
std::vector<Message> readMessages(const Database& database, int64_t conversation);
std::vector<Part> readParts(const Database& database, int64_t message);

// Each adds or updates.
int64_t writeHead(const Database& database, const Conversation& conversation);
std::vector<int64_t> writeMessages(const Database& database, int64_t conversation,
                                   const std::vector<Message>& messages);

}  // namespace dray::app
