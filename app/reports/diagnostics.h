#pragma once

#include <optional>
#include <string>

#include "app/chat/chat_engine.h"
#include "app/settings/settings.h"
#include "inference/platform/machine.h"

namespace dray::app {

struct Diagnostics {
    std::optional<Machine> machine;  // with no model loaded
    Settings settings;
    std::string model;  // the chosen one's name
    std::optional<LoadedModel> loaded;
    std::optional<Plan> forecast;
    std::string journal;
};

// A bug report, without private details. It reads files, so it is not for the window's thread.
std::string describeDiagnostics(const Diagnostics& diagnostics);

// Leaves out access tokens, a link's credentials and query, the home folder, and the user's name in other paths.
std::string withoutPrivateDetails(const std::string& text);

}  // namespace dray::app
