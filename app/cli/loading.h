#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "app/cli/arguments.h"
#include "app/library/resolve.h"
#include "app/settings/settings.h"
#include "downloader/control.h"

// From a MODEL argument to a model in memory, with progress on standard error, and Ctrl+C to stop.
namespace dray::cli {

// The window's settings. If they cannot be read, it says so and gives the defaults.
app::Settings savedSettings();

using Fetch = std::filesystem::path (*)(const std::string& name, const hub::Control&);

// `fetch` is one of those in app/library/resolve.h.
std::filesystem::path fetchModel(const std::string& name, Fetch fetch);
std::filesystem::path locateModel(const Arguments& arguments, Fetch fetch = app::resolveModel);

// A Jinja file, or a JSON file with a "chat_template", such as tokenizer_config.json. Nothing if none was given.
std::optional<std::string> readTemplateFile(const Arguments& arguments);

LoadSettings loadSettingsFor(const Arguments& arguments);

// Checks the projector that the user named, or else finds the model's own.
void chooseProjector(LoadSettings& settings, const std::filesystem::path& model);

// `neededContext`, if given, is the context unless the user chose one, and one that is too small is refused.
std::shared_ptr<const Model> loadModel(const Arguments& arguments, std::optional<int> neededContext = {});

void printNotes(const Plan& plan);

// Shows checking, loading, encoding and prompt reading on the status line.
void showProgress(const Progress& progress);

}  // namespace dray::cli
