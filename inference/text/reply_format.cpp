#include "inference/text/reply_format.h"

#include <nlohmann/json.hpp>

#include "inference/core/error.h"
#include "inference/text/unicode.h"

namespace dray {
namespace {

bool mentions(std::string_view text, std::string_view marker) { return text.find(marker) != std::string_view::npos; }

// Either is empty if the template does not show it.
ReasoningFrame frameWrittenBy(const Render& render) {
    constexpr std::string_view kThought = "Thought1";
    constexpr std::string_view kAnswer = "Answer1";
    Json chat = Json::parse(R"({"messages": [{"role": "user", "content": "Hi"}]})");
    try {
        const std::string prompt = render(chat).joined();
        chat["messages"].push_back({{"role", "assistant"}, {"content", kAnswer}, {"reasoning_content", kThought}});
        chat["add_generation_prompt"] = false;
        const std::string whole = render(chat).joined();
        const size_t thought = whole.find(kThought);
        const size_t answer = whole.find(kAnswer, thought);
        if (answer == std::string::npos) return {};
        const std::string before = whole.substr(0, thought);
        return {before.starts_with(prompt) ? before.substr(prompt.size()) : "",
                whole.substr(thought + kThought.size(), answer - thought - kThought.size())};
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

ReasoningFrame reasoningFrameOf(std::string_view templateSource, const Render& render) {
    for (const ReasoningMarkers& markers : allReasoningMarkers()) {
        if (!mentions(templateSource, markers.close)) continue;
        ReasoningFrame frame = frameWrittenBy(render);
        if (!mentions(frame.opening, markers.open)) frame.opening = markers.usualOpening;
        frame.closing = markers.closingLike(frame.closing);
        return frame;
    }
    return {};
}

ReplyFormat formatOfReplyTo(const PromptText& prompt, const ReasoningFrame& frame) {
    ReplyFormat format{
        .separatesReasoning = true, .openReasoning = reasoningOpenedBy(prompt), .channels = channelsBegunBy(prompt)};
    const std::string_view close = withoutLeadingSpace(withoutTrailingSpace(frame.closing));
    if (format.channels != nullptr) {
        format.frame = {format.channels->header(format.channels->reasoningName), format.channels->closing()};
    } else if (format.openReasoning != nullptr) {
        format.frame.closing = format.openReasoning->closingLike(frame.closing);
    } else if (!withoutTrailingSpace(prompt.templateEnding()).ends_with(close)) {
        format.frame = frame;
    }
    return format;
}

PromptText beginningOfReply(const ReplyFormat& format, std::string_view reasoning, std::string_view answer) {
    using enum PromptText::Origin;
    PromptText text;
    if (format.openReasoning != nullptr || (!reasoning.empty() && !format.frame.opening.empty())) {
        text.append(format.frame.opening, Template);
        text.append(reasoning, Message);
        if (!answer.empty()) text.append(format.frame.closing, Template);
    } else if (format.channels != nullptr && !answer.empty()) {
        text.append(format.channels->header(format.channels->answerName), Template);
    }
    text.append(answer, Message);
    return text;
}

}  // namespace dray
