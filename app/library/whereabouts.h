#pragma once

#include "app/library/found_model.h"

namespace dray::app {

// Everything in the caches, in other applications' folders and at the added paths, in that order. A model that
// several ways lead to comes once, from the first.
std::vector<FoundModel> findEverywhere(const Settings& settings, const std::stop_token& stop = {});

}  // namespace dray::app
