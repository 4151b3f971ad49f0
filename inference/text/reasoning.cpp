#include "inference/text/reasoning.h"

#include <algorithm>
#include <array>

#include "inference/text/unicode.h"

namespace dray {
namespace {

// Where one opening begins with another, the longer comes first.
constexpr auto kMarkers = std::to_array<ReasoningMarkers>({
    {"<think>", "</think>", "<think>\n", "\n</think>\n\n"},                      // DeepSeek, Kimi, Qwen, GLM, SmolLM3
    {"[THINK]", "[/THINK]", "[THINK]", "[/THINK]"},                              // Mistral
    {"◁think▷", "◁/think▷", "◁think▷", "◁/think▷"},                              // Kimi-VL
    {"<|channel>thought\n", "<channel|>", "<|channel>thought\n", "<channel|>"},  // Gemma 4
    {"<|channel>", "<channel|>", "<|channel>", "<channel|>"},  // the same, if it names no channel or another
});

}  // namespace

std::span<const ReasoningMarkers> allReasoningMarkers() { return kMarkers; }

const ReasoningMarkers* reasoningOpenedBy(const PromptText& prompt) {
    const std::string_view end = withoutTrailingSpace(prompt.templateEnding());
    const auto found = std::ranges::find_if(
        kMarkers, [&](const auto& markers) { return end.ends_with(withoutTrailingSpace(markers.open)); });
    return found == kMarkers.end() ? nullptr : &*found;
}

bool ReasoningSplitter::awaits(std::string_view marker) const {
    if (state_ == State::Reasoning) return marker == markers_->close;
    return state_ == State::Start && std::ranges::any_of(kMarkers, [&](const auto& markers) {
               if (start_.empty()) return marker == markers.open || marker == markers.close;
               return marker == markers.close && (&markers == markers_ || start_.starts_with(markers.open));
           });
}

const ReasoningMarkers* ReasoningSplitter::openBlock() const {
    return state_ == State::Reasoning || (state_ == State::Start && start_.empty()) ? markers_ : nullptr;
}

ReplyParts ReasoningSplitter::add(std::string_view text) {
    ReplyParts parts;
    switch (state_) {
        case State::Start: addAtStart(text, parts); break;
        case State::Reasoning: addReasoning(text, parts); break;
        case State::AfterReasoning: addAfterReasoning(text, parts); break;
        case State::Answer: parts.answer = text; break;
    }
    return parts;
}

ReplyParts ReasoningSplitter::finish() {
    ReplyParts parts;
    const auto beginsStart = [&](const ReasoningMarkers& markers) { return start_.starts_with(markers.open); };
    if (state_ == State::Start && std::ranges::none_of(kMarkers, beginsStart)) beginWithoutMarker(parts);
    if (state_ == State::Reasoning) releaseReasoning(close_.takeRest(), parts);
    return parts;
}

void ReasoningSplitter::beginReasoning() {
    state_ = State::Reasoning;
    close_ = StopFinder({std::string(markers_->close)});
    space_.clear();
}

void ReasoningSplitter::beginWithoutMarker(ReplyParts& parts) {
    if (markers_ != nullptr) {
        beginReasoning();
        return addReasoning(start_, parts);
    }
    state_ = State::Answer;
    parts.answer = space_ + start_;
}

// A model may repeat the marker that its template wrote, or close a block that was never opened.
void ReasoningSplitter::addAtStart(std::string_view text, ReplyParts& parts) {
    const std::string_view rest = start_.empty() ? withoutLeadingSpace(text) : text;
    space_ += text.substr(0, text.size() - rest.size());
    start_ += rest;
    for (const ReasoningMarkers& markers : kMarkers) {
        const bool opens = start_.starts_with(markers.open);
        if (opens || start_.starts_with(markers.close)) {
            markers_ = &markers;
            beginReasoning();
            return addReasoning(std::string_view(start_).substr(opens ? markers.open.size() : 0), parts);
        }
        if (markers.open.starts_with(start_) || markers.close.starts_with(start_)) return;
    }
    beginWithoutMarker(parts);
}

void ReasoningSplitter::addReasoning(std::string_view text, ReplyParts& parts) {
    releaseReasoning(close_.add(text), parts);
    if (!close_.found()) return;
    state_ = State::AfterReasoning;
    addAfterReasoning(close_.takeRest(), parts);
}

void ReasoningSplitter::releaseReasoning(std::string_view text, ReplyParts& parts) {
    if (!hasReasoning_) text = withoutLeadingSpace(text);
    const std::string_view body = withoutTrailingSpace(text);
    if (!body.empty()) {
        parts.reasoning.append(std::exchange(space_, {})).append(body);
        hasReasoning_ = true;
    }
    space_ += text.substr(body.size());
}

void ReasoningSplitter::addAfterReasoning(std::string_view text, ReplyParts& parts) {
    parts.answer = withoutLeadingSpace(text);
    if (!parts.answer.empty()) state_ = State::Answer;
}

}  // namespace dray
