#pragma once

#include "app/history/conversation.h"
#include "inference/core/json.h"

// A message's parts as drafts and exports hold them.
namespace dray::app {

Json toJson(const std::vector<Part>& parts);
std::vector<Part> partsFrom(const nlohmann::json& array);

}  // namespace dray::app
