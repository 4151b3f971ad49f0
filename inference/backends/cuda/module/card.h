#pragma once

#include "inference/backends/cuda/module.h"
#include "inference/backends/cuda/module/handles.h"

namespace dray::cuda {

std::shared_ptr<Card> openCard(int index, const std::string& name);
std::unique_ptr<Queue> makeQueue(std::shared_ptr<const Session> session);

}  // namespace dray::cuda
