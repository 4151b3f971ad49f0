#pragma once

#include <span>

#include "app/library/model_facts.h"

namespace dray::app {

// The facts of each. A vocabulary makes a header slow to read, so they are kept in the file `index`, by the paths,
// sizes and times of the models' files. An index that is missing, damaged or another build's is made anew.
// After a stop, those that were not reached are of the kind Other.
std::vector<ModelFacts> factsOf(std::span<const FoundModel> models, const std::filesystem::path& index,
                                const std::stop_token& stop);

// A file's size and time of change. Empty if it is missing.
std::string stampOf(const std::filesystem::path& file);

}  // namespace dray::app
