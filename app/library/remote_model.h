#pragma once

#include <memory>
#include <stop_token>

#include "app/library/repository_files.h"
#include "inference/runtime/model_planner.h"

namespace dray::app {

// What the engine makes of a model that is still on the Hub.
struct RemoteModel {
    ModelSummary summary;                         // if it is `unsupported`, as much as could be read
    std::shared_ptr<const ModelPlanner> planner;  // null if it is
};

// Reads the headers, unless files with these hashes were read lately. Throws Error if they cannot be had.
RemoteModel readRemoteModel(const RepositoryFiles& files, const hub::Variant& variant, const std::stop_token& stop);

}  // namespace dray::app
