#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "app/settings/settings.h"
#include "inference/runtime/inspect.h"

namespace dray::app {

struct LocalModel {
    // A cache's model is deleted, an added one forgotten, and another application's never touched.
    enum class Removal { Deletes, Forgets, None };

    std::string name;  // an argument for resolveModel: its Hub name, "ollama:NAME:TAG", or else its path
    std::filesystem::path path;
    ModelSummary summary;  // `unsupported` says why, if Dray cannot run it; a `problem` is repeated there
    std::string origin;    // "Hugging Face cache", "Added", "LM Studio", "Ollama", "Jan", "GPT4All" or "llama.cpp"
    Removal removal = Removal::None;
    std::filesystem::path projector;                // paired by metadata, or the choice in Settings::projectors
    std::vector<std::filesystem::path> projectors;  // that could be chosen
    std::string problem;                            // with its files, such as a missing shard or a Git LFS pointer
    std::string remedy;                             // for a problem: a Hub name to download, if one can be told
    std::filesystem::path repository;               // its repository's folder, if it lies in a cache
};

// The chat models in the caches, in other applications' folders and at the added paths, each once, sorted by name.
// Reads headers only, never uses the network, and returns early when stopped.
std::vector<LocalModel> listLocalModels(const Settings& settings, const std::stop_token& stop = {});

// The one model that a name or a path means, even if it is not for chat. For a repository that has only partial files,
// it has no `path`. Throws Error if there is none, or several. It has no summary.
LocalModel modelToRemove(const Settings& settings, const std::string& argument);

// These two block. removeModel gives the bytes freed, and throws Error, with what to do, if it refuses. An added
// model's files it leaves alone: forgetModel takes that off the list.
uint64_t bytesFreedBy(const LocalModel& model);
uint64_t removeModel(const LocalModel& model);

// Does not touch the disk.
void forgetModel(Settings& settings, const LocalModel& model);

}  // namespace dray::app
