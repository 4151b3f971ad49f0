#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "inference/graph/backend.h"
#include "inference/platform/machine.h"

namespace dray::survey {

using BackendMaker = std::function<std::unique_ptr<Backend>()>;

// Both time feed-forward layers of Q4_K, with more weights than the caches hold.
Rates timeCpu(const Machine& machine, const std::stop_token& stop);
Rates timeGpu(const Gpu& gpu, const BackendMaker& make, const std::stop_token& stop);

}  // namespace dray::survey
