#include "inference/text/thinking_choices.h"

#include <nlohmann/json.hpp>

#include "inference/text/text_model.h"

namespace dray {

void setThinking(Json& variables, Thinking thinking) {
    // Earlier replies come without their reasoning. An empty block in each is what the model wrote only if it is off.
    variables["preserve_thinking"] = thinking == Thinking::Off;
    if (thinking == Thinking::Default) return;
    // DeepSeek's and Kimi's templates use the second name.
    for (const char* name : {"enable_thinking", "thinking"}) variables[name] = thinking != Thinking::Off;
    if (thinking >= Thinking::Low) variables["reasoning_effort"] = nameOf(thinking);
}

std::vector<Thinking> thinkingChoicesOf(const TextModel& model) {
    const auto promptAt = [&](Thinking thinking) -> std::optional<std::string> {
        Json variables = Json::parse(R"({"messages": [{"role": "user", "content": "Hi"}]})");
        setThinking(variables, thinking);
        try {
            return model.chatText(variables);
        } catch (const Error&) {
            return std::nullopt;  // a template may refuse a level that it lacks
        }
    };
    const auto on = promptAt(Thinking::On);
    const auto off = promptAt(Thinking::Off);
    std::vector<Thinking> levels;
    std::vector<std::string> prompts;
    for (const Thinking level : {Thinking::Low, Thinking::Medium, Thinking::High}) {
        const auto prompt = promptAt(level);
        if (!prompt || (!prompts.empty() && prompts.back() == prompt)) continue;
        prompts.push_back(*prompt);
        levels.push_back(level);
    }
    const bool switches = on && off && on != off;
    if (levels.size() < 2) levels.assign(switches ? 1 : 0, Thinking::On);
    if (switches) levels.insert(levels.begin(), Thinking::Off);
    return levels;
}

}  // namespace dray
