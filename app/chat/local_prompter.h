#pragma once

#include <filesystem>
#include <memory>

#include "app/chat/prompter.h"

namespace dray {
class TextModel;
}

namespace dray::app {

// For the chat template.
Json variablesOf(const ChatRequest& request);

std::shared_ptr<const Prompter> prompterOf(const TextModel& model);
// Reads headers only.
std::shared_ptr<const Prompter> readPrompter(const std::filesystem::path& model);

}  // namespace dray::app
