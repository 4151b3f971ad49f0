#pragma once

#include <span>

#include "app/library/model_facts.h"

namespace dray::app {

// Gives each GGUF chat model the projectors that lie near it, and the one of them that fits, unless its own
// application has named one. The two spans go together.
void pairProjectors(std::span<FoundModel> found, std::span<const ModelFacts> facts);

}  // namespace dray::app
