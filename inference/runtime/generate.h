#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inference/core/control.h"
#include "inference/core/json.h"
#include "inference/core/token.h"
#include "inference/runtime/disk_use.h"
#include "inference/text/reply_demands.h"
#include "inference/text/reply_event.h"
#include "inference/text/sampling.h"
#include "inference/text/token_odds.h"
#include "inference/vision/picture.h"

namespace dray {

class Sequence;

struct GenerationSettings {
    SamplingSettings sampling;
    std::vector<std::string> stopStrings;
    std::optional<int> maxTokens;
    // The tokens of a reply that broke off, to go on from. The Generation includes them, but the sink is not told
    // again.
    std::vector<Token> begun;
    // In their place, where only its text is known: its reasoning is then taken as finished, unless it has no answer.
    std::string begunReasoning;
    std::string begunText;
    // One for each part {"type": "image"} in the messages' contents, in their order.
    EncodedPictures pictures;
    std::optional<std::string> chatTemplate;  // Jinja source, in place of the model's
    // Once it is requested, the reasoning is closed for the model, so that it answers.
    std::stop_token answerNow;
    // If the model runs from disk, this is told the reply's use of it so far, with each token and step of the prompt.
    std::function<void(const DiskUse&)> onDiskUse;
    ReplyDemands demands;                         // not for a reply that is hurried
    std::vector<std::pair<Token, float>> biases;  // added to these tokens' logits
    // Told of each token that is chosen, before its text, with so many of the likeliest.
    std::function<void(const TokenOdds&)> onOdds;
    int alternatives = 0;
    bool readsSpecialTokens = false;  // in plain text, whose writer has applied a chat template of their own
};

enum class StopReason { End, StopString, MaxTokens, ContextFull, Stopped };

struct Generation {
    std::string text;
    std::string reasoning;
    std::vector<Token> tokens;  // without the end token
    StopReason stop = StopReason::End;
    int promptTokens = 0;
    int reusedTokens = 0;  // of those, how many the sequence held already
    int begunTokens = 0;   // of `tokens`, how many were given
    double promptSeconds = 0;
    double generationSeconds = 0;  // from the first new token to the last
    DiskUse disk;
    std::vector<ToolCall> calls;
    int remoteTokens = 0;  // in place of `tokens`, from an engine that gives only their count

    double promptPerSecond() const { return promptSeconds > 0 ? (promptTokens - reusedTokens) / promptSeconds : 0; }
    double generatedPerSecond() const {
        const auto steps = std::ssize(tokens) + remoteTokens - begunTokens - 1;
        return steps > 0 && generationSeconds > 0 ? double(steps) / generationSeconds : 0;
    }
};

// Fault::DeviceLost or Fault::Io in the course of a reply, with what there was of it.
class BrokenReply : public Error {
public:
    BrokenReply(const Error& cause, Generation partial)
        : Error(cause), partial_(std::make_shared<const Generation>(std::move(partial))) {}
    const Generation& partial() const { return *partial_; }

private:
    std::shared_ptr<const Generation> partial_;  // copying an exception must not throw
};

using ReplySink = std::function<void(const ReplyEvent&)>;

// Answers a conversation. `variables` go to the chat template: {"messages": [{"role", "content"}], ...}.
// A stop is no error: it gives StopReason::Stopped and what there was. A prompt that does not fit throws
// Fault::ContextFull, and a lost device or an unreadable model BrokenReply.
Generation generateReply(Sequence& sequence, const Json& variables, const GenerationSettings& settings,
                         const ReplySink& sink, const Control& control = {});

// Computes what the conversation's next prompt will begin with, whatever the user adds to it. `variables` are as above,
// without that message. Throws Error.
void readAhead(Sequence& sequence, const Json& variables, const GenerationSettings& settings, const Control& control);

// Continues plain text, with no chat template.
Generation continueText(Sequence& sequence, std::string_view text, const GenerationSettings& settings,
                        const ReplySink& sink, const Control& control = {});

}  // namespace dray
