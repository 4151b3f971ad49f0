#pragma once

#include <optional>
#include <span>

#include "app/library/found_model.h"
#include "app/library/hub_access.h"
#include "downloader/model_name.h"

namespace dray::app {

struct HeldModel {
    Cache cache;
    std::filesystem::path path;
};

// The whole model that `name` asks for, from the first cache that has one.
std::optional<HeldModel> findInCaches(std::span<const Cache> caches, const hub::ModelName& name, uint64_t budget);

// What the caches hold, whole or not. Of a model's revisions, only the newest whole one.
std::vector<FoundModel> findCachedModels(std::span<const Cache> caches, const std::stop_token& stop);

}  // namespace dray::app
