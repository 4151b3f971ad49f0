#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "inference/text/prompt_text.h"
#include "inference/text/reasoning.h"

namespace dray {

// A reply that is a series of messages, each of them: start, role, channel, its name, message, the text, end.
struct ChannelMarkers {
    std::string_view start;
    std::string_view role;
    std::string_view channel;
    std::string_view message;
    std::string_view end;
    std::string_view recipient;  // in the header of a call to a tool
    std::string_view reasoningName;
    std::string_view answerName;

    // From the role to the text.
    std::string header(std::string_view name) const;
    // From the text of the reasoning to that of the answer.
    std::string closing() const;
};

// The markers of a message that the template began at the prompt's end, or null.
const ChannelMarkers* channelsBegunBy(const PromptText& prompt);

// Parts such a reply by channel. Remarks on other channels count as the answer, and calls to tools as reasoning,
// unless they are kept.
class ChannelSplitter {
public:
    ChannelSplitter(const ChannelMarkers& markers, bool keepsCalls) : markers_(&markers), keepsCalls_(keepsCalls) {}

    // Whole characters, from tokens that are not control tokens: a marker that is spelled out is only text.
    ReplyParts add(std::string_view text);
    void addControl(std::string_view token);
    // What would lead from here to the answer's text, unless that has begun or a header is half written.
    std::optional<std::string> wayToAnswer() const;
    // With their headers.
    const std::string& calls() const { return calls_; }

private:
    enum class State { Start, Header, Reasoning, Answer, Call };

    bool inMessage() const { return state_ != State::Start && state_ != State::Header; }
    State stateAfterHeader() const;
    ReplyParts addToMessage(std::string_view text);

    const ChannelMarkers* markers_;
    bool keepsCalls_;
    std::string calls_;
    State state_ = State::Start;
    std::string header_;
    bool messageIsEmpty_ = true;
    bool hasReasoning_ = false;
    bool hasAnswer_ = false;
};

}  // namespace dray
