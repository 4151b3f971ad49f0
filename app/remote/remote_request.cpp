#include "app/remote/remote_request.h"

#include <fmt/format.h>

#include <QBuffer>
#include <nlohmann/json.hpp>

#include "app/chat/stored_picture.h"
#include "inference/core/units.h"

namespace dray::remote {
namespace {

std::string dataUrlOf(const app::Attachment& picture, const app::Attachments& attachments) {
    constexpr int kQuality = 92;
    const Size seen = layoutOfSent(picture.size, picture.detail).seen;
    QBuffer jpeg;
    if (!app::imageOf(attachments, picture.hash, {seen.width, seen.height}).save(&jpeg, "JPEG", kQuality)) {
        fail(Fault::Io, "{} cannot be made into a JPEG to send.", picture.name);
    }
    return "data:image/jpeg;base64," + jpeg.data().toBase64().toStdString();
}

Json contentOf(const app::PromptMessage& message, const app::Attachments* attachments) {
    if (message.pictures.empty()) return message.text;
    Json parts = Json::array();
    for (const app::Attachment& picture : message.pictures) {
        const std::string url = attachments != nullptr ? dataUrlOf(picture, *attachments) : "data:…";
        parts.push_back({{"type", "image_url"}, {"image_url", {{"url", url}}}});
    }
    if (!message.text.empty()) parts.push_back({{"type", "text"}, {"text", message.text}});
    return parts;
}

// Only what the user set, so that the engine's own defaults hold.
void addSampling(Json& body, const GenerationSettings& settings) {
    const auto add = [&](const char* name, const auto& value) {
        if (value) body[name] = Json::parse(fmt::to_string(*value));  // so 0.7 stays 0.7
    };
    const SamplingSettings& sampling = settings.sampling;
    add("temperature", sampling.temperature);
    add("top_p", sampling.topP);
    add("top_k", sampling.topK == 0 ? std::optional(-1) : sampling.topK);
    add("min_p", sampling.minP);
    add("repetition_penalty", sampling.repeatPenalty);
    add("repeat_penalty", sampling.repeatPenalty);
    add("presence_penalty", sampling.presencePenalty);
    add("frequency_penalty", sampling.frequencyPenalty);
    add("seed", sampling.seed);
    add("max_tokens", settings.maxTokens);
    if (!settings.stopStrings.empty()) body["stop"] = settings.stopStrings;
}

class RemotePrompter final : public app::Prompter {
public:
    explicit RemotePrompter(std::string model) : model_(std::move(model)) {}

    std::string text(const app::ChatRequest& request) const override {
        return bodyFor(request, model_, nullptr).dump(2, ' ', false, Json::error_handler_t::replace);
    }
    // It errs low for most text, so that Dray refuses nothing that would fit.
    int64_t count(const app::ChatRequest& request) const override {
        int64_t tokens = 0;
        for (const app::PromptMessage& message : request.messages) tokens += 4 + std::ssize(message.text) / 4;
        return tokens;
    }
    app::PromptTraits traits(const std::optional<std::string>& /*chatTemplate*/) const override {
        return {.thinking = {Thinking::Off, Thinking::On}, .sampling = kDefaultSampling};
    }

private:
    std::string model_;
};

}  // namespace

Json bodyFor(const app::ChatRequest& request, const std::string& model, const app::Attachments* attachments) {
    Json body = {{"model", model}, {"stream", true}, {"stream_options", {{"include_usage", true}}}};
    addSampling(body, request.settings);
    if (request.thinking != Thinking::Default) {
        const bool thinks = request.thinking != Thinking::Off;
        body["chat_template_kwargs"] = {{"enable_thinking", thinks}, {"thinking", thinks}};
        if (request.thinking >= Thinking::Low) body["reasoning_effort"] = nameOf(request.thinking);
    }
    for (const app::PromptMessage& message : request.messages) {
        body["messages"].push_back({{"role", nameOf(message.role)}, {"content", contentOf(message, attachments)}});
    }
    if (request.settings.begunText.empty()) return body;
    body["messages"].push_back({{"role", "assistant"}, {"content", request.settings.begunText}});
    body["continue_final_message"] = true;
    body["add_generation_prompt"] = false;
    return body;
}

PictureLayout layoutOfSent(Size size, Detail detail) {
    constexpr int kPixelsAcrossAToken = 28;
    const int side = 512 << static_cast<int>(detail);
    QSize seen(size.width, size.height);
    if (std::max(size.width, size.height) > side)
        seen = seen.scaled(side, side, Qt::KeepAspectRatio).expandedTo({1, 1});
    const int64_t tokens = divideUp(seen.width(), kPixelsAcrossAToken) * divideUp(seen.height(), kPixelsAcrossAToken);
    return {{seen.width(), seen.height()}, {{.rows = static_cast<int>(tokens)}}};
}

std::shared_ptr<const app::Prompter> prompterFor(const std::string& model) {
    return std::make_shared<RemotePrompter>(model);
}

}  // namespace dray::remote
