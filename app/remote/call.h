#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "inference/core/error.h"
#include "inference/core/json.h"

namespace dray::remote {

struct Call {
    std::string address;
    std::string key;
    const char* route;
    std::optional<std::string> body;  // JSON to post
    // Given a successful response's bytes as they come, and none now and then. False hangs up.
    std::function<bool(std::string_view)> sink;
};

// Blocks, and follows no redirect, so the key goes nowhere else. Throws Fault::Stopped, or Error with the engine's
// words.
void perform(const Call& call, const std::stop_token& stop);

// For an error's JSON, as OpenAI, vLLM, SGLang or llama-server write it.
Error errorIn(const Json& body, const std::string& address);

}  // namespace dray::remote
