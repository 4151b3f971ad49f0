#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inference/core/control.h"
#include "inference/core/json.h"
#include "inference/text/chat_template.h"
#include "inference/text/picture_prompt.h"
#include "inference/text/reply_stream.h"
#include "inference/text/sampling.h"
#include "inference/text/tokenizer.h"
#include "inference/text/tools/tool_prompt.h"
#include "inference/text/turn_marks.h"

namespace dray {

struct Prompt {
    std::vector<Token> tokens;
    ReplyFormat reply;
    std::vector<PictureRow> pictureRows;  // for its negative tokens
    std::vector<size_t> partings;         // see likelyPartings
};

// All that a model says about text: its tokenizer, chat template, end tokens and recommended sampling.
class TextModel {
public:
    // Parses and tries the template, so that a broken one is reported before any weight is read. Throws Error.
    TextModel(const ModelSource& source, const std::optional<std::string>& templateOverride);

    // The same model with another template, which is tried likewise. It shares the tokenizer.
    TextModel withTemplate(const std::string& source) const;

    const Tokenizer& tokenizer() const { return tokenizer_; }
    // Only what the model recommends: the rest is unset.
    const SamplingSettings& recommendedSampling() const { return recommendedSampling_; }
    bool isEnd(Token token) const;
    // A base model may have none. It can continue text, but `render` throws Fault::BadTemplate.
    bool hasChatTemplate() const { return template_.has_value(); }
    const std::string& templateSource() const { return templateSource_; }

    // The prompt as transformers' apply_chat_template writes it, for {"messages": [...], ...}.
    PromptText render(const Json& variables) const;

    // The text that `chatPrompt` tokenises, with the template's own placeholders for pictures.
    std::string chatText(const Json& variables) const;
    // Of that text. A very long one is estimated from its start.
    int64_t countTokens(const Json& variables) const;

    // Both keep the tokens of `held` where they spell the same text, so that their state can be reused, and throw
    // Fault::ContextFull if the prompt leaves no room in `context`. add_generation_prompt is true unless given.
    Prompt chatPrompt(const Json& variables, std::span<const Token> held, int context, const Control& control = {},
                      const PromptPictures& pictures = {}) const;
    Prompt plainPrompt(std::string_view text, std::span<const Token> held, int context, const Control& control = {},
                       Tokenizer::Specials specials = Tokenizer::Specials::AsText) const;

private:
    void useTemplate(const std::string& source);
    void tryTemplate() const;
    PromptText renderChat(const Json& variables) const;
    PromptText renderAdapted(const Json& variables) const;
    ToolHabits toolHabits() const;
    bool readsOnlyParts() const;
    bool takesEffort(const char* effort) const;
    PromptText render(const Json& variables, bool addsGenerationPrompt) const;
    void refuseHugeText(std::span<const std::string_view> texts, int context, const Control& control) const;
    std::vector<Token> complete(std::vector<Token> tokens, std::span<const Token> held, int context) const;

    Tokenizer tokenizer_;
    SamplingSettings recommendedSampling_;
    std::vector<Token> endTokens_;
    std::optional<ChatTemplate> template_;
    std::string templateSource_;
    bool needsParts_ = false;
    bool needsExtraHigh_ = false;
    ReasoningFrame reasoningFrame_;
    TurnMarks turnMarks_;
    std::optional<std::string> toolTemplate_;  // parsed when it is used, so that a fault in it spoils no plain chat
};

}  // namespace dray
