#pragma once

#include "app/history/history.h"

namespace dray::app {

// Gives the history what it lacks of a conversation, and counts that in `report`. What the user has changed here
// stays. Returns the conversation as it now is.
ConversationSummary mergeInto(History& history, Conversation incoming, ImportReport& report);

}  // namespace dray::app
