#pragma once

#include <string>
#include <string_view>

#include "inference/text/channels.h"
#include "inference/text/picture_prompt.h"
#include "inference/text/reasoning.h"
#include "inference/text/tools/syntax.h"

namespace dray {

// What a model writes round its reasoning, white space included. Both are empty if it is not known to reason.
struct ReasoningFrame {
    std::string opening;  // from the prompt to the reasoning
    std::string closing;  // from the reasoning to the answer
};

// How the text that follows a prompt is to be read, and how it would be written.
struct ReplyFormat {
    bool separatesReasoning = false;
    const ReasoningMarkers* openReasoning = nullptr;  // if the prompt ends inside a block
    const ChannelMarkers* channels = nullptr;         // if the reply is a series of messages
    bool dropsFirstSpace = false;
    ReasoningFrame frame;
    const ToolSyntax* toolSyntax = nullptr;  // if the prompt offers tools
    std::shared_ptr<const Json> tools;
};

// As the template writes it round a finished reply's reasoning, or else as is usual with the markers that it mentions.
ReasoningFrame reasoningFrameOf(std::string_view templateSource, const Render& render);

// The format of the reply to a chat's prompt, given its template's frame.
ReplyFormat formatOfReplyTo(const PromptText& prompt, const ReasoningFrame& frame);

// What the model would have written for these. The reasoning is taken as finished, unless there is no answer.
PromptText beginningOfReply(const ReplyFormat& format, std::string_view reasoning, std::string_view answer);

}  // namespace dray
