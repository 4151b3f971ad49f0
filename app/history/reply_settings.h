#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "inference/text/sampling.h"
#include "inference/text/thinking.h"

namespace dray::app {

// How a conversation's replies are made.
struct ReplySettings {
    std::string preset;  // the name of the preset that they came from, if any
    std::string systemPrompt;
    SamplingSettings sampling;
    std::optional<int> maxTokens;
    std::vector<std::string> stopStrings;
    Thinking thinking = Thinking::Default;
    bool dropsOldTurns = false;  // the user chose to leave out the oldest turns when the context is full

    bool operator==(const ReplySettings&) const = default;
};

// An object with a key for each setting that is set.
nlohmann::ordered_json toJson(const ReplySettings& settings);
// Leaves unset whatever is absent or makes no sense.
ReplySettings fromJson(const nlohmann::ordered_json& object);

}  // namespace dray::app
