#pragma once

#include "app/chat/prompter.h"
#include "app/server/conversation.h"

namespace dray::server {

// A request to /v1/chat/completions, or if it has a plain text, to /v1/completions.
struct ApiRequest {
    std::string model;
    app::ChatRequest chat;
    std::vector<SentPicture> pictures;
    bool streams = false;
    bool streamsUsage = false;
    bool wantsOdds = false;
    bool echoes = false;
};

// What a request leaves unset.
struct ReplyDefaults {
    SamplingSettings sampling;
    std::optional<int> maxTokens;
    Thinking thinking = Thinking::Default;
};

// Both ignore fields that they do not know, and throw Refusal or Error.
ApiRequest readChatRequest(const Json& json, const ReplyDefaults& defaults);
ApiRequest readCompletionRequest(const Json& json, const ReplyDefaults& defaults);

}  // namespace dray::server
