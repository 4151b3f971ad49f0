#pragma once

#include <span>
#include <string>
#include <string_view>

#include "inference/text/prompt_text.h"
#include "inference/text/stop_finder.h"

namespace dray {

struct ReasoningMarkers {
    std::string_view open;
    std::string_view close;
    // The same with the white space that models put round them.
    std::string_view usualOpening;
    std::string_view usualClosing;

    // `known` if that closes such a block, and otherwise the usual closing.
    std::string closingLike(std::string_view known) const {
        return std::string(known.find(close) == std::string_view::npos ? usualClosing : known);
    }
};

struct ReplyParts {
    std::string reasoning;
    std::string answer;
};

std::span<const ReasoningMarkers> allReasoningMarkers();

// The markers of a block that the template opened at the prompt's end, or null.
const ReasoningMarkers* reasoningOpenedBy(const PromptText& prompt);

// Parts a reply into the reasoning that it begins with and the answer. The markers and the white space round
// them are dropped. Once the answer has begun, a marker is ordinary text.
class ReasoningSplitter {
public:
    explicit ReasoningSplitter(const ReasoningMarkers* opened) : markers_(opened) {}

    // Whole characters.
    ReplyParts add(std::string_view text);
    // What was held back.
    ReplyParts finish();
    // Whether a control token that is spelled so would open or close the block.
    bool awaits(std::string_view marker) const;
    // The markers of the block that is open, or null.
    const ReasoningMarkers* openBlock() const;

private:
    enum class State { Start, Reasoning, AfterReasoning, Answer };

    void addAtStart(std::string_view text, ReplyParts& parts);
    void addReasoning(std::string_view text, ReplyParts& parts);
    void releaseReasoning(std::string_view text, ReplyParts& parts);
    void addAfterReasoning(std::string_view text, ReplyParts& parts);
    void beginReasoning();
    void beginWithoutMarker(ReplyParts& parts);

    State state_ = State::Start;
    const ReasoningMarkers* markers_;
    StopFinder close_{{}};
    std::string space_;  // held back, as a marker may follow
    std::string start_;  // the first text after that, while it may be a marker
    bool hasReasoning_ = false;
};

}  // namespace dray
