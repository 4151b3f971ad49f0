#pragma once

#include <cstdint>
#include <filesystem>

#include "downloader/control.h"
#include "downloader/environment.h"
#include "downloader/model_name.h"

namespace dray::hub {

// Is shown a checkpoint's config.json before anything else is fetched, and throws to call the download off.
using ConfigCheck = std::function<void(const std::filesystem::path&)>;

// Brings a model into the cache, all from one commit, and returns its first shard or its checkpoint's folder.
// It fetches only what is missing. `budget` is the RAM that its weights may take, if the name leaves the size open.
// Throws hub::Error.
std::filesystem::path download(const Environment& environment, const ModelName& name, uint64_t budget,
                               const Control& control = {}, const ConfigCheck& check = {});

// Removes the unfinished files of a download, but for those that another is fetching. Throws hub::Error.
void discardParts(const std::filesystem::path& cache, const std::string& repository, const Choice& choice);

}  // namespace dray::hub
