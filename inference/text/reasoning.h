#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "inference/text/prompt_text.h"
#include "inference/text/stop_finder.h"

namespace dray {

struct ReasoningMarkers {
    std::string_view open;
    std::string_view close;
};

// The markers of a block that the template opened at the prompt's end, or null.
const ReasoningMarkers* reasoningOpenedBy(const PromptText& prompt);

// Parts a reply into the reasoning that it begins with and the answer. The markers and the white space round
// them are dropped. Once the answer has begun, a marker is ordinary text.
class ReasoningSplitter {
public:
    struct Parts {
        std::string reasoning;
        std::string answer;
    };

    explicit ReasoningSplitter(const ReasoningMarkers* opened) : markers_(opened) {}

    // Whole characters.
    Parts add(std::string_view text);
    // What was held back.
    Parts finish();
    // Whether a control token that is spelled so would open or close the block.
    bool awaits(std::string_view marker) const;
    // The marker that would close the block that is open, if one is.
    std::optional<std::string_view> closingMarker() const;

private:
    enum class State { Start, Reasoning, AfterReasoning, Answer };

    void addAtStart(std::string_view text, Parts& parts);
    void addReasoning(std::string_view text, Parts& parts);
    void releaseReasoning(std::string_view text, Parts& parts);
    void addAfterReasoning(std::string_view text, Parts& parts);
    void beginReasoning();
    void beginWithoutMarker(Parts& parts);

    State state_ = State::Start;
    const ReasoningMarkers* markers_;
    StopFinder close_{{}};
    std::string space_;  // held back, as a marker may follow
    std::string start_;  // the first text after that, while it may be a marker
    bool hasReasoning_ = false;
};

}  // namespace dray
