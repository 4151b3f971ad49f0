#pragma once

#include "app/history/conversation.h"

namespace dray::app {

// The branch that is shown, for people to read.
std::string toMarkdown(const Conversation& conversation);

}  // namespace dray::app
