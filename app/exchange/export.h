#pragma once

#include <optional>
#include <set>

#include "app/history/attachments.h"
#include "app/history/conversation.h"
#include "inference/core/control.h"

namespace dray::app {

struct ExportSource {
    std::vector<Id> conversations;  // most recent first
    std::set<std::string> folders;
    std::function<std::optional<Conversation>(const Id&)> load;
    Attachments attachments;
};

struct Exported {
    std::vector<ConversationSummary> conversations;
    int missingAttachments = 0;
};

// As Markdown if the name ends in .md or .markdown, and otherwise as JSON. It writes all of the file or none of it.
// It blocks and throws Error.
Exported exportChats(const ExportSource& source, const std::filesystem::path& file, const Control& control = {});

}  // namespace dray::app
