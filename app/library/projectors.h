#pragma once

#include <span>

#include "app/library/model_facts.h"

namespace dray::app {

// Gives each GGUF chat model the projectors that lie near it, and the one of them that fits, unless its own
// application has named one. The two spans go together.
void pairProjectors(std::span<FoundModel> found, std::span<const ModelFacts> facts);

// Puts the user's choice in place of the paired one, and forgets one that is gone.
void settleProjector(LocalModel& model, const Settings& settings);

// The projector that listLocalModels gives the model at `path`, wherever it lies. Empty if it has none, or is a
// checkpoint. Reads the headers of its neighbours.
std::filesystem::path projectorFor(const std::filesystem::path& path, const Settings& settings);

}  // namespace dray::app
