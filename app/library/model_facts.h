#pragma once

#include "app/library/found_model.h"

namespace dray::app {

// What the library needs of a model's headers.
struct ModelFacts {
    enum class Kind { Chat, Projector, Other };

    Kind kind = Kind::Chat;
    ModelSummary summary;
    int64_t width = 0;  // of the embeddings that a model takes, or that a projector gives; 0 if it is not told
    bool hasTemplate = false;
    std::string problem;  // why its files cannot be read
    bool placeholder = false;
};

// Failures are among the facts.
ModelFacts readFacts(const FoundModel& found);

}  // namespace dray::app
