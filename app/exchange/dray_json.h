#pragma once

#include <set>

#include "app/history/conversation.h"
#include "inference/core/json.h"

// Dray's own export, which docs/exchange.md describes.
namespace dray::app {

constexpr const char* kDrayFormat = "dray";
constexpr int kDrayFormatVersion = 1;
constexpr const char* kConversationList = "conversations";
constexpr const char* kAttachmentList = "attachments";

Json toJson(const Conversation& conversation);
// Throws Fault::BadFile, starting from `origin`, unless it has an id and its messages are a tree.
Conversation conversationFrom(const nlohmann::json& object, const std::string& origin);

// Their hashes.
std::set<std::string> attachmentsOf(const Conversation& conversation);

}  // namespace dray::app
