#include "inference/text/reply_stream.h"

#include "inference/text/tools/call_reader.h"
#include "inference/text/unicode.h"

namespace dray {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";

}  // namespace

ReplyStream::ReplyStream(const Vocabulary& vocabulary, const ReplyFormat& format, std::vector<std::string> stopStrings,
                         Sink sink)
    : vocabulary_(vocabulary),
      format_(format),
      stops_(std::move(stopStrings)),
      sink_(std::move(sink)),
      dropsSpace_(format.dropsFirstSpace) {
    if (format.channels != nullptr) {
        channels_.emplace(*format.channels, format.toolSyntax != nullptr);
    } else if (format.separatesReasoning) {
        reasoning_.emplace(format.openReasoning);
    }
    if (format.toolSyntax != nullptr && !channels_) calls_.emplace(*format.toolSyntax);
}

void ReplyStream::add(Token token) {
    if (vocabulary_.kind(token) == TokenKind::Control) {
        const std::string_view marker = vocabulary_.key(token);
        if (channels_) channels_->addControl(marker);
        const bool inCalls = calls_ && calls_->awaits(marker) && (!reasoning_ || reasoning_->openBlock() == nullptr);
        if (!inCalls && (!reasoning_ || !reasoning_->awaits(marker))) return;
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

std::vector<ToolCall> ReplyStream::finish() {
    if (!unfinished_.empty()) addText(kReplacement);
    if (reasoning_) addParts(reasoning_->finish());
    std::vector<ToolCall> calls;
    if (stops_.found()) return calls;
    if (calls_) send(ReplyEvent::Kind::Text, stops_.add(calls_->finish(*format_.tools, calls)));
    if (channels_ && format_.tools) calls = readCalls(*format_.toolSyntax, channels_->calls(), *format_.tools);
    if (!stops_.found()) send(ReplyEvent::Kind::Text, stops_.takeRest());
    return calls;
}

std::optional<std::string> ReplyStream::reasoningEnd() const {
    if (!unfinished_.empty()) return std::nullopt;
    if (channels_) return channels_->wayToAnswer();
    const ReasoningMarkers* open = reasoning_ ? reasoning_->openBlock() : nullptr;
    return open == nullptr ? std::nullopt : std::optional(open->closingLike(format_.frame.closing));
}

void ReplyStream::addText(std::string_view text) {
    if (channels_) return addParts(channels_->add(text));
    addParts(reasoning_ ? reasoning_->add(text) : ReplyParts{.answer = std::string(text)});
}

void ReplyStream::addParts(const ReplyParts& parts) {
    send(ReplyEvent::Kind::Reasoning, parts.reasoning);
    send(ReplyEvent::Kind::Text, stops_.add(calls_ ? calls_->add(parts.answer) : parts.answer));
}

void ReplyStream::send(ReplyEvent::Kind kind, std::string text) const {
    if (!text.empty()) sink_({kind, std::move(text)});
}

}  // namespace dray
