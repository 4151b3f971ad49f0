#pragma once

#include <memory>

#include "app/chat/chat_engine.h"

namespace dray::ui {

// Opens the window, and returns the exit status once it is closed. It makes the application object itself.
// `model` is the path of one to open, or empty. Throws Error if the window cannot open.
int runWindow(int argc, char** argv, const std::string& model, std::unique_ptr<app::ChatEngine> engine);

}  // namespace dray::ui
