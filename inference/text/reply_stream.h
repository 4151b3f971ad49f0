#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "inference/text/reply_event.h"
#include "inference/text/reply_format.h"
#include "inference/text/stop_finder.h"
#include "inference/text/tokenizer/vocabulary.h"
#include "inference/text/tools/call_splitter.h"

namespace dray {

// Turns generated tokens into events. Control tokens are never shown, bytes that are not UTF-8 become U+FFFD,
// and stop strings apply to the answer, not to the reasoning.
class ReplyStream {
public:
    using Sink = std::function<void(const ReplyEvent&)>;

    ReplyStream(const Vocabulary& vocabulary, const ReplyFormat& format, std::vector<std::string> stopStrings,
                Sink sink);

    void add(Token token);
    // Gives out what was held back. Call it once, last. Returns the reply's calls to tools.
    std::vector<ToolCall> finish();
    bool foundStopString() const { return stops_.found(); }
    // What would end the reasoning, as the template's text, if that is under way and no character is half written.
    std::optional<std::string> reasoningEnd() const;

private:
    void addText(std::string_view text);
    void addParts(const ReplyParts& parts);
    void send(ReplyEvent::Kind kind, std::string text) const;

    const Vocabulary& vocabulary_;
    std::optional<ReasoningSplitter> reasoning_;
    std::optional<ChannelSplitter> channels_;  // in its place
    ReplyFormat format_;
    std::optional<CallSplitter> calls_;
    StopFinder stops_;
    Sink sink_;
    std::string unfinished_;  // the first bytes of a character
    bool dropsSpace_;
};

}  // namespace dray
