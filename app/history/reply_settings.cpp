#include "app/history/reply_settings.h"

#include <fmt/core.h>

#include "app/history/json_fields.h"

namespace dray::app {
namespace {

void forEachNumber(auto& settings, auto visit) {
    visit("temperature", settings.sampling.temperature);
    visit("top_k", settings.sampling.topK);
    visit("top_p", settings.sampling.topP);
    visit("min_p", settings.sampling.minP);
    visit("repeat_penalty", settings.sampling.repeatPenalty);
    visit("presence_penalty", settings.sampling.presencePenalty);
    visit("frequency_penalty", settings.sampling.frequencyPenalty);
    visit("penalty_window", settings.sampling.penaltyWindow);
    visit("seed", settings.sampling.seed);
    visit("max_tokens", settings.maxTokens);
}

}  // namespace

Json toJson(const ReplySettings& settings) {
    Json object = Json::object();
    if (!settings.preset.empty()) object["preset"] = settings.preset;
    if (!settings.systemPrompt.empty()) object["system_prompt"] = settings.systemPrompt;
    forEachNumber(settings, [&](const char* key, const auto& number) {
        // By way of its digits, or 0.7F would be written as 0.699999988079071.
        if (number && std::isfinite(*number)) object[key] = Json::parse(fmt::format("{}", *number));
    });
    if (!settings.stopStrings.empty()) object["stop"] = settings.stopStrings;
    if (settings.thinking != Thinking::Default) object["thinking"] = nameOf(settings.thinking);
    if (settings.dropsOldTurns) object["drops_old_turns"] = true;
    return object;
}

ReplySettings fromJson(const Json& object) {
    ReplySettings settings{.preset = textAt(object, "preset"),
                           .systemPrompt = textAt(object, "system_prompt"),
                           .thinking = thinkingNamed(textAt(object, "thinking")).value_or(Thinking::Default),
                           .dropsOldTurns = flagAt(object, "drops_old_turns")};
    forEachNumber(settings, [&]<typename Number>(const char* key, std::optional<Number>& number) {
        number = numberIn<Number>(fieldOf(object, key));
    });
    for (const Json& stop : arrayAt(object, "stop")) {
        if (stop.is_string()) settings.stopStrings.push_back(stop.get<std::string>());
    }
    return settings;
}

}  // namespace dray::app
