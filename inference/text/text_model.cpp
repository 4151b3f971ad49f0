#include "inference/text/text_model.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "inference/core/units.h"
#include "inference/text/chat_settings.h"
#include "inference/text/token_reuse.h"

namespace dray {
namespace {

// Up to this, a prompt is simply tokenised.
constexpr size_t kSmallPromptBytes = 256 * 1024;
constexpr size_t kSliceBytes = 32 * 1024;
constexpr std::string_view kRemedy = "Shorten it, start a new conversation, or load the model with a larger context.";

void collectStrings(const Json& value, std::vector<std::string_view>& strings) {
    std::vector<const Json*> pending{&value};
    while (!pending.empty()) {
        const Json& next = *pending.back();
        pending.pop_back();
        if (next.is_string()) strings.emplace_back(next.get_ref<const std::string&>());
        if (!next.is_structured()) continue;
        for (const Json& member : next) pending.push_back(&member);
    }
}

// The text that any template writes out. Much of the assistant's, its reasoning, is often left out.
std::vector<std::string_view> givenText(const Json& variables) {
    std::vector<std::string_view> strings;
    if (!variables.contains("messages")) return strings;
    for (const Json& message : variables["messages"]) {
        if (message.contains("content") && message.contains("role") && message["role"] != "assistant") {
            collectStrings(message["content"], strings);
        }
    }
    return strings;
}

}  // namespace

TextModel::TextModel(const ModelSource& source, const std::optional<std::string>& templateOverride)
    : tokenizer_(source) {
    const Recommendations recommended = readRecommendations(source);
    recommendedSampling_ = recommended.sampling;
    endTokens_.assign(tokenizer_.endTokens().begin(), tokenizer_.endTokens().end());
    for (const int64_t id : recommended.endTokens) {
        if (tokenizer_.vocabulary().contains(id)) endTokens_.push_back(static_cast<Token>(id));
    }

    const TemplateSources sources = templateOverride ? TemplateSources{templateOverride} : readTemplateSources(source);
    toolTemplate_ = sources.forTools;
    if (!sources.usual || (!templateOverride && sources.usual->empty())) return;
    useTemplate(*sources.usual);
}

TextModel TextModel::withTemplate(const std::string& source) const {
    TextModel other = *this;
    other.toolTemplate_.reset();
    other.useTemplate(source);
    return other;
}

void TextModel::useTemplate(const std::string& source) {
    template_.emplace(source);
    templateSource_ = source;
    needsParts_ = readsOnlyParts();
    if (!needsParts_) tryTemplate();
    // Qwen3.8's template has no "high": its third level is "xhigh".
    needsExtraHigh_ = !takesEffort("high") && takesEffort("xhigh");
    const Render chat = std::bind_front(&TextModel::renderChat, this);
    reasoningFrame_ = reasoningFrameOf(source, chat);
    turnMarks_ = turnMarksOf(tokenizer_, chat);
}

bool TextModel::takesEffort(const char* effort) const {
    Json chat = Json::parse(R"({"messages": [{"role": "user", "content": "Hi"}]})");
    chat["reasoning_effort"] = effort;
    try {
        return !render(chat, true).pieces.empty();
    } catch (const Error&) {
        return false;
    }
}

// The templates of some models that see write nothing of a content that is a plain string.
bool TextModel::readsOnlyParts() const {
    const auto writesText = [this](const Json& variables) {
        try {
            return render(variables, true).joined().find("Greetings") != std::string::npos;
        } catch (const Error&) {
            return false;
        }
    };
    const Json plain = Json::parse(R"({"messages": [{"role": "user", "content": "Greetings"}]})");
    return !writesText(plain) && writesText(withContentsAsParts(plain));
}

// Some templates refuse a system message, and a few insist on one.
void TextModel::tryTemplate() const {
    const auto renders = [this](const char* variables) { return !render(Json::parse(variables), true).pieces.empty(); };
    try {
        if (renders(R"({"messages": [{"role": "user", "content": "Hello"}]})")) return;
    } catch (const Error& first) {
        try {
            if (renders(R"({"messages": [{"role": "system", "content": "Help."}, {"role": "user", "content": "Hi"}]})"))
                return;
        } catch (const Error&) {
            throw Error(first);
        }
    }
    fail(Fault::BadTemplate, "The chat template writes nothing for a conversation. Give another with --template FILE.");
}

bool TextModel::isEnd(Token token) const { return std::ranges::find(endTokens_, token) != endTokens_.end(); }

PromptText TextModel::render(const Json& variables) const { return render(variables, false); }

PromptText TextModel::render(const Json& variables, bool addsGenerationPrompt) const {
    if (!template_) {
        fail(Fault::BadTemplate,
             "The model has no chat template, so it is probably a base model. Use its instruction-tuned version, give "
             "a template with --template FILE, or continue plain text with --raw.");
    }
    Json trusted = {{"tools", nullptr}, {"documents", nullptr}, {"add_generation_prompt", addsGenerationPrompt}};
    for (const auto& [name, spelling] : tokenizer_.namedTokens()) trusted[name] = spelling;
    const bool hasTools = variables.contains("tools") && !variables["tools"].is_null();
    return (hasTools && toolTemplate_ ? ChatTemplate(*toolTemplate_) : *template_).render(variables, trusted);
}

ToolHabits TextModel::toolHabits() const {
    return {toolTemplate_.value_or(templateSource_), std::bind_front(&TextModel::renderAdapted, this)};
}

PromptText TextModel::renderChat(const Json& variables) const {
    if (!involvesTools(variables)) return renderAdapted(variables);
    return renderWithTools(variables, toolHabits(), std::bind_front(&TextModel::renderAdapted, this));
}

PromptText TextModel::renderAdapted(const Json& variables) const {
    const bool raisesEffort =
        needsExtraHigh_ && variables.contains("reasoning_effort") && variables["reasoning_effort"] == "high";
    if (!needsParts_ && !raisesEffort) return render(variables, true);
    Json adapted = needsParts_ ? withContentsAsParts(variables) : variables;
    if (raisesEffort) adapted["reasoning_effort"] = "xhigh";
    return render(adapted, true);
}

std::string TextModel::chatText(const Json& variables) const {
    const std::string text = renderChat(variables).joined();
    const std::string bos = tokenizer_.addsBos() && tokenizer_.bos() ? tokenizer_.decode({{*tokenizer_.bos()}}) : "";
    return text.starts_with(bos) ? text : bos + text;
}

int64_t TextModel::countTokens(const Json& variables) const {
    constexpr size_t kMostCounted = 2 << 20;
    PromptText start;
    size_t total = 0;
    for (const auto& [text, origin] : renderChat(variables).pieces) {
        start.append(std::string_view(text).substr(0, kMostCounted - std::min(total, kMostCounted)), origin);
        total += text.size();
    }
    const auto tokens = std::ssize(complete(tokenizer_.encode(start), {}, std::numeric_limits<int>::max()));
    return total <= kMostCounted ? tokens : static_cast<int64_t>(tokens * total / kMostCounted);
}

// Counts slice by slice, and gives up at twice the context, a margin far beyond what the cuts can add.
void TextModel::refuseHugeText(std::span<const std::string_view> texts, int context, const Control& control) const {
    size_t total = 0;
    for (const std::string_view text : texts) total += text.size();
    if (total <= kSmallPromptBytes) return;
    size_t bytes = 0;
    size_t tokens = 0;
    for (const std::string_view text : texts) {
        for (size_t at = 0; at < text.size(); at += kSliceBytes) {
            control.throwIfStopped();
            const std::string_view slice = text.substr(at, kSliceBytes);
            bytes += slice.size();
            tokens += tokenizer_.encode(slice, Tokenizer::Specials::AsTokens).size();
            if (tokens <= 2 * static_cast<size_t>(context) || bytes < kSliceBytes) continue;
            fail(Fault::ContextFull, "The prompt is {} of text, about {:.0f} tokens, and the context holds {}. {}",
                 describeBytes(total), double(tokens) * double(total) / double(bytes), context, kRemedy);
        }
    }
}

std::vector<Token> TextModel::complete(std::vector<Token> tokens, std::span<const Token> held, int context) const {
    const std::optional<Token> bos = tokenizer_.bos();
    if (bos && (tokens.empty() || (tokenizer_.addsBos() && tokens[0] != bos))) tokens.insert(tokens.begin(), *bos);
    if (tokens.empty()) fail(Fault::BadRequest, "The prompt is empty, and this model needs some text to start from.");
    std::vector<Token> reusing = withHeldTokens(tokenizer_.vocabulary(), tokens, held);
    if (std::ssize(reusing) < context) return reusing;
    if (std::ssize(tokens) < context) return tokens;
    fail(Fault::ContextFull, "The prompt is {} tokens, and the context holds {}, the reply included. {}", tokens.size(),
         context, kRemedy);
}

Prompt TextModel::chatPrompt(const Json& variables, std::span<const Token> held, int context, const Control& control,
                             const PromptPictures& pictures) const {
    refuseHugeText(givenText(variables), context, control);
    const std::vector<PromptText> stretches =
        renderAroundPictures(variables, pictures, std::bind_front(&TextModel::renderChat, this));
    std::vector<std::string_view> pieces;
    for (const PromptText& stretch : stretches) {
        for (const PromptText::Piece& piece : stretch.pieces) pieces.emplace_back(piece.text);
    }
    refuseHugeText(pieces, context, control);
    // After "Assistant:" the model writes the space that the template puts before a finished reply.
    const bool afterLabel = !pieces.empty() && pieces.back().ends_with(':');
    Prompt prompt{.reply = formatOfReplyTo(stretches.back(), reasoningFrame_)};
    prompt.reply.dropsFirstSpace = afterLabel || tokenizer_.addsSpace();
    if (offersTools(variables)) {
        prompt.reply.toolSyntax = toolHabits().syntax;
        prompt.reply.tools = std::make_shared<const Json>(variables["tools"]);
    }
    prompt.tokens =
        complete(tokensAroundPictures(tokenizer_, stretches, pictures.encoded, prompt.pictureRows), held, context);
    prompt.partings = likelyPartings(prompt.tokens, turnMarks_);
    return prompt;
}

Prompt TextModel::plainPrompt(std::string_view text, std::span<const Token> held, int context, const Control& control,
                              Tokenizer::Specials specials) const {
    refuseHugeText({&text, 1}, context, control);
    Prompt prompt{complete(tokenizer_.encode(text, specials), held, context)};
    prompt.reply.dropsFirstSpace = text.empty() && tokenizer_.addsSpace();
    prompt.partings = likelyPartings(prompt.tokens, {});
    return prompt;
}

}  // namespace dray
