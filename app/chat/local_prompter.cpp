#include "app/chat/local_prompter.h"

#include <nlohmann/json.hpp>

#include "inference/models/architecture.h"
#include "inference/text/text_model.h"
#include "inference/text/thinking_choices.h"

namespace dray::app {
namespace {

Json contentOf(const PromptMessage& message) {
    if (message.pictures.empty()) return message.text;
    Json parts(message.pictures.size(), Json{{"type", "image"}});
    if (!message.text.empty()) parts.push_back({{"type", "text"}, {"text", message.text}});
    return parts;
}

class LocalPrompter final : public Prompter {
public:
    explicit LocalPrompter(TextModel model) : model_(std::move(model)) {}

    std::string text(const ChatRequest& request) const override {
        return with(request.settings.chatTemplate).chatText(variablesOf(request));
    }
    // Not every template takes a picture.
    int64_t count(const ChatRequest& request) const override {
        ChatRequest words{request.messages, {}, request.thinking};
        for (PromptMessage& message : words.messages) message.pictures.clear();
        return with(request.settings.chatTemplate).countTokens(variablesOf(words));
    }
    PromptTraits traits(const std::optional<std::string>& chatTemplate) const override {
        PromptTraits traits{model_.templateSource(), {}, model_.recommendedSampling().over(kDefaultSampling)};
        try {
            traits.thinking = thinkingChoicesOf(with(chatTemplate));
        } catch (const Error&) {
            return traits;  // whoever mends the template needs the rest
        }
        return traits;
    }

private:
    TextModel with(const std::optional<std::string>& chatTemplate) const {
        return chatTemplate ? model_.withTemplate(*chatTemplate) : model_;
    }

    TextModel model_;
};

}  // namespace

Json variablesOf(const ChatRequest& request) {
    if (request.variables) return *request.variables;
    Json messages = Json::array();
    for (const PromptMessage& message : request.messages) {
        messages.push_back({{"role", nameOf(message.role)}, {"content", contentOf(message)}});
    }
    Json variables = {{"messages", std::move(messages)}, {"add_generation_prompt", true}};
    setThinking(variables, request.thinking);
    return variables;
}

std::shared_ptr<const Prompter> prompterOf(const TextModel& model) { return std::make_shared<LocalPrompter>(model); }

std::shared_ptr<const Prompter> readPrompter(const std::filesystem::path& model) {
    return prompterOf(TextModel(importModel(model), std::nullopt));
}

}  // namespace dray::app
