#pragma once

#include "app/history/history.h"
#include "inference/core/control.h"

namespace dray::app {

struct Imported {
    ImportReport report;
    std::vector<ConversationSummary> conversations;  // the file's, as they now are in the history
};

// Takes Dray's JSON, or ChatGPT's JSON or ZIP. A file that is not sound to its end changes nothing. It blocks and
// throws Error; after a stop or a failure of the history, `imported` has what was saved.
void importChats(History& history, const std::filesystem::path& file, Imported& imported, const Control& control = {});

}  // namespace dray::app
