#pragma once

#include <memory>
#include <string>

#include "inference/core/json.h"

namespace dray {

// What a reply must be. The tools themselves are among the chat template's variables.
struct ReplyDemands {
    std::shared_ptr<const Json> schema;  // of the answer, which is then JSON
    bool needsCall = false;
    std::string tool;  // the only one that may be called, if any is named
    bool allowsSeveralCalls = true;
};

struct ToolCall {
    std::string name;
    std::string arguments;  // a JSON object

    bool operator==(const ToolCall&) const = default;
};

}  // namespace dray
