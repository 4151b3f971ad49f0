#include "inference/text/channels.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "inference/text/unicode.h"

namespace dray {
namespace {

constexpr auto kChannelFormats = std::to_array<ChannelMarkers>({
    {"<|start|>", "assistant", "<|channel|>", "<|message|>", "<|end|>", " to=", "analysis", "final"},  // gpt-oss
});

}  // namespace

std::string ChannelMarkers::header(std::string_view name) const {
    return fmt::format("{}{}{}", channel, name, message);
}

std::string ChannelMarkers::closing() const { return fmt::format("{}{}{}{}", end, start, role, header(answerName)); }

const ChannelMarkers* channelsBegunBy(const PromptText& prompt) {
    for (const ChannelMarkers& markers : kChannelFormats) {
        if (prompt.templateEnding().ends_with(fmt::format("{}{}", markers.start, markers.role))) return &markers;
    }
    return nullptr;
}

ReplyParts ChannelSplitter::add(std::string_view text) {
    if (inMessage()) return addToMessage(text);
    header_ += text;
    if (state_ != State::Start || markers_->recipient.starts_with(header_) ||
        header_.starts_with(markers_->recipient)) {
        return {};
    }
    // A model that names no channel is still heard.
    state_ = State::Answer;
    return addToMessage(std::exchange(header_, {}));
}

void ChannelSplitter::addControl(std::string_view token) {
    if (token == markers_->message && !inMessage()) {
        state_ = stateAfterHeader();
        if (state_ == State::Call) calls_ += header_ + ' ';
        messageIsEmpty_ = true;
        header_.clear();
    } else if (token == markers_->channel) {
        state_ = State::Header;
        header_ += token;
    } else if (state_ == State::Header && token != markers_->start && token != markers_->end) {
        header_ += ' ';
    } else if (token == markers_->start || token == markers_->end) {
        state_ = State::Header;
        header_.clear();
    }
}

std::optional<std::string> ChannelSplitter::wayToAnswer() const {
    if (state_ == State::Start && header_.empty()) return markers_->header(markers_->answerName);
    return state_ == State::Reasoning ? std::optional(markers_->closing()) : std::nullopt;
}

ChannelSplitter::State ChannelSplitter::stateAfterHeader() const {
    const std::string_view header = header_;
    const size_t at = header.rfind(markers_->channel);
    const std::string_view name = at == std::string_view::npos ? "" : header.substr(at + markers_->channel.size());
    if (name.starts_with(markers_->answerName)) return State::Answer;
    const bool callsTool = header.find(markers_->recipient) != std::string_view::npos;
    if (callsTool && keepsCalls_) return State::Call;
    return callsTool || name.starts_with(markers_->reasoningName) ? State::Reasoning : State::Answer;
}

ReplyParts ChannelSplitter::addToMessage(std::string_view text) {
    if (messageIsEmpty_) text = withoutLeadingSpace(text);
    ReplyParts parts;
    if (text.empty()) return parts;
    if (state_ == State::Call) {
        calls_ += text;
        messageIsEmpty_ = false;
        return parts;
    }
    const bool reasons = state_ == State::Reasoning;
    std::string& part = reasons ? parts.reasoning : parts.answer;
    const bool followsOthers = std::exchange(reasons ? hasReasoning_ : hasAnswer_, true);
    if (std::exchange(messageIsEmpty_, false) && followsOthers) part = "\n\n";
    part += text;
    return parts;
}

}  // namespace dray
