#pragma once

#include <functional>
#include <optional>

#include "app/history/conversation.h"
#include "inference/core/json.h"

// ChatGPT's export, which has no published schema: anything in it may be absent or null.
namespace dray::app {

// Stores the picture that has this file id. Nothing if the export lacks it.
using FindPicture = std::function<std::optional<Attachment>(const std::string& fileId)>;

bool isFromChatGpt(const nlohmann::json& object);
// It keeps ChatGPT's ids, so that a later export finds its place. What is left out is counted in `report`.
Conversation fromChatGpt(const nlohmann::json& object, const FindPicture& findPicture, ImportReport& report);

}  // namespace dray::app
