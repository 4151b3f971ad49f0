#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "downloader/control.h"
#include "downloader/model_name.h"

namespace dray::app {

// A model argument is a file, a folder, or a Hub name: `owner/repo[:QUANT]`, `owner/repo/path/file.gguf` or a Hub URL.
// It may also be one of Ollama's: `ollama:NAME[:TAG]`.
// These calls block, may run on any thread, and throw dray::Error (Fault::Stopped when they are stopped).

// Null if the argument is no Hub name, or is meant as a path.
std::optional<hub::ModelName> hubNameOf(const std::string& argument);

// Where the model is, if it is on this machine and whole. Never uses the network.
std::optional<std::filesystem::path> findModel(const std::string& argument);

// The chosen download folder; but a model that lies in another of Dray's is brought up to date there.
std::filesystem::path downloadFolderFor(const hub::ModelName& name);

// The same as findModel, but a missing Hub model is downloaded first. A stopped or killed download resumes.
std::filesystem::path resolveModel(const std::string& argument, const hub::Control& control = {});

// The same, for a model that is to be run: one that Dray cannot run is refused before its weights come.
std::filesystem::path resolveRunnableModel(const std::string& argument, const hub::Control& control = {});

// Brings a Hub model up to date, fetching only the files that are missing or have changed.
std::filesystem::path pullModel(const std::string& name, const hub::Control& control = {});

}  // namespace dray::app
