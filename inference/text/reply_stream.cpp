#include "inference/text/reply_stream.h"

#include "inference/text/unicode.h"

namespace dray {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";

}  // namespace

ReplyStream::ReplyStream(const Vocabulary& vocabulary, const ReplyFormat& format, std::vector<std::string> stopStrings,
                         Sink sink)
    : vocabulary_(vocabulary),
      closing_(format.frame.closing),
      stops_(std::move(stopStrings)),
      sink_(std::move(sink)),
      dropsSpace_(format.dropsFirstSpace) {
    if (format.channels != nullptr) {
        channels_.emplace(*format.channels);
    } else if (format.separatesReasoning) {
        reasoning_.emplace(format.openReasoning);
    }
}

void ReplyStream::add(Token token) {
    if (vocabulary_.kind(token) == TokenKind::Control) {
        if (channels_) channels_->addControl(vocabulary_.key(token));
        if (!reasoning_ || !reasoning_->awaits(vocabulary_.key(token))) return;
    }
    vocabulary_.appendText(token, unfinished_);
    std::string_view bytes = unfinished_;
    if (!bytes.empty() && std::exchange(dropsSpace_, false) && bytes[0] == ' ') bytes.remove_prefix(1);
    std::string text;
    while (!bytes.empty()) {
        const auto [state, length] = firstCharacter(bytes);
        if (state == Utf8Character::State::Unfinished) break;
        text += state == Utf8Character::State::Valid ? bytes.substr(0, length) : kReplacement;
        bytes.remove_prefix(length);
    }
    unfinished_ = std::string(bytes);
    addText(text);
}

void ReplyStream::finish() {
    if (!unfinished_.empty()) addText(kReplacement);
    if (reasoning_) addParts(reasoning_->finish());
    if (!stops_.found()) send(ReplyEvent::Kind::Text, stops_.takeRest());
}

std::optional<std::string> ReplyStream::reasoningEnd() const {
    if (!unfinished_.empty()) return std::nullopt;
    if (channels_) return channels_->wayToAnswer();
    const ReasoningMarkers* open = reasoning_ ? reasoning_->openBlock() : nullptr;
    return open == nullptr ? std::nullopt : std::optional(open->closingLike(closing_));
}

void ReplyStream::addText(std::string_view text) {
    if (channels_) return addParts(channels_->add(text));
    addParts(reasoning_ ? reasoning_->add(text) : ReplyParts{.answer = std::string(text)});
}

void ReplyStream::addParts(const ReplyParts& parts) {
    send(ReplyEvent::Kind::Reasoning, parts.reasoning);
    send(ReplyEvent::Kind::Text, stops_.add(parts.answer));
}

void ReplyStream::send(ReplyEvent::Kind kind, std::string text) const {
    if (!text.empty()) sink_({kind, std::move(text)});
}

}  // namespace dray
