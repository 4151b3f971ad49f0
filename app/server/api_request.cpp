#include "app/server/api_request.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "app/server/limits.h"
#include "inference/text/grammar/schema.h"
#include "inference/text/stop_finder.h"
#include "inference/text/thinking_choices.h"

namespace dray::server {
namespace {

constexpr int kManyTokens = 1 << 30;

SamplingSettings readSampling(const Fields& body) {
    SamplingSettings sampling{.temperature = body.number("temperature", 0, 100),
                              .topP = body.number("top_p", 0, 1),
                              .minP = body.number("min_p", 0, 1),
                              .presencePenalty = body.number("presence_penalty", -100, 100),
                              .frequencyPenalty = body.number("frequency_penalty", -100, 100)};
    for (const char* name : {"repetition_penalty", "repeat_penalty"}) {
        if (const auto penalty = body.number(name, 0.01, 100)) sampling.repeatPenalty = penalty;
    }
    // Other servers take -1 for "off" or "any".
    if (const auto count = body.integer("top_k", -1, kManyTokens))
        sampling.topK = std::max(static_cast<int>(*count), 0);
    if (const auto window = body.integer("repeat_last_n", -1, kManyTokens))
        sampling.penaltyWindow = static_cast<int>(*window);
    if (const auto seed = body.integer("seed", INT64_MIN, INT64_MAX); seed && seed != -1) sampling.seed = *seed;
    return sampling;
}

std::vector<std::string> readStops(const Fields& body) {
    std::vector<std::string> stops;
    if (body.find("stop") == nullptr) return stops;
    for (const Json& stop : *body.find("stop")) {  // a string by itself is gone through too
        if (!stop.is_string()) refuseField("stop", "must be a string or a list of them");
        stops.push_back(stop);
    }
    StopFinder{stops};  // NOLINT(bugprone-unused-raii): it refuses too many
    return stops;
}

// OpenAI's {"id": bias}, or llama.cpp's [[id, bias]], where false bans a token.
std::vector<std::pair<Token, float>> readBiases(const Fields& body) {
    constexpr float kBan = -100;
    std::vector<std::pair<Token, float>> biases;
    const Json* given = body.find("logit_bias");
    if (given == nullptr) return biases;
    for (const auto& [key, value] : given->items()) {
        const bool paired = given->is_array() && value.is_array() && value.size() == 2;
        const std::string id = paired ? textOf(value[0]) : given->is_object() ? key : "";
        const Json& bias = paired ? value[1] : value;
        Token token = -1;
        const bool isId =
            std::from_chars(id.data(), id.data() + id.size(), token).ptr == id.data() + id.size() && token >= 0;
        if (!isId || (!bias.is_number() && bias != false))
            refuseField("logit_bias", "must give numbers for tokens' ids");
        biases.emplace_back(token, bias.is_number() ? std::clamp<double>(bias.get<double>(), kBan, -kBan) : kBan);
    }
    return biases;
}

std::shared_ptr<const Json> readSchema(const Fields& body) {
    const auto format = body.object("response_format");
    const std::string type = format ? format->neededText("type") : "text";
    if (type == "text") return nullptr;
    if (type != "json_object" && type != "json_schema") {
        refuseField("response_format.type", "must be text, json_object or json_schema");
    }
    const auto given =
        (format->find("json_schema") != nullptr ? format->neededObject("json_schema") : *format).object("schema");
    if (type == "json_schema" && !given) refuseField("response_format.json_schema.schema", "is missing");
    auto schema = std::make_shared<const Json>(given ? given->json() : Json{{"type", "object"}});
    try {
        checkSchema(*schema);
    } catch (const Error& error) {
        throw Refusal(400, error.what(), "response_format");
    }
    return schema;
}

ApiRequest readCommon(const Fields& body, const ReplyDefaults& defaults) {
    ApiRequest request{.model = body.text("model").value_or(""), .streams = body.flag("stream").value_or(false)};
    if (const auto options = body.object("stream_options"))
        request.streamsUsage = options->flag("include_usage") == true;
    if (body.integer("n", 1, kManyTokens) > 1) refuseField("n", "must be 1: send a request for each reply");
    GenerationSettings& settings = request.chat.settings;
    settings = {readSampling(body).over(defaults.sampling), readStops(body), defaults.maxTokens};
    for (const char* name : {"n_predict", "max_tokens", "max_completion_tokens"}) {
        if (const auto most = body.integer(name, -1, kManyTokens); most >= 0)
            settings.maxTokens = static_cast<int>(*most);
    }
    settings.biases = readBiases(body);
    settings.demands.schema = readSchema(body);
    // For a chat it is a switch, and for plain text the number of alternatives.
    const bool counted = body.find("logprobs") != nullptr && !body.find("logprobs")->is_boolean();
    request.wantsOdds = counted || body.flag("logprobs") == true;
    settings.alternatives =
        static_cast<int>(body.integer(counted ? "logprobs" : "top_logprobs", 0, kMostAlternatives).value_or(0));
    return request;
}

// Gives the tools that the model is to be shown.
Json readToolChoice(const Fields& body, ReplyDemands& demands) {
    Json tools = readTools(body);
    const Json* choice = body.find("tool_choice");
    const bool named = choice != nullptr && choice->is_object();
    const std::string manner = named ? "required" : body.text("tool_choice").value_or("auto");
    if (manner != "auto" && manner != "none" && manner != "required") {
        refuseField("tool_choice", "must be auto, none, required or a function");
    }
    demands.needsCall = manner == "required";
    demands.allowsSeveralCalls = body.flag("parallel_tool_calls").value_or(true);
    if (named) demands.tool = body.neededObject("tool_choice").neededObject("function").neededText("name");
    const auto mayBeCalled = [&](const Json& tool) { return !named || tool["function"]["name"] == demands.tool; };
    if (demands.needsCall && std::ranges::none_of(tools, mayBeCalled))
        refuseField("tool_choice", "demands a tool that \"tools\" lacks");
    return manner == "none" ? Json::array() : tools;
}

Thinking readThinking(const Fields& body, Thinking otherwise) {
    const std::string effort = body.text("reasoning_effort").value_or("");
    if (effort == "none") return Thinking::Off;
    if (effort == "minimal") return Thinking::Low;
    return effort == "xhigh" || effort == "max" ? Thinking::High : thinkingNamed(effort).value_or(otherwise);
}

// A last message of the assistant's is a beginning, for the model to go on from.
void takeBeginning(const Fields& body, Json& messages, GenerationSettings& settings) {
    const Json& last = messages.back();
    const bool begun = last["role"] == "assistant" && !last.contains("tool_calls") && last["content"].is_string();
    if (!begun || messages.size() == 1 || body.flag("continue_final_message") == false) return;
    settings.begunText = last["content"];
    settings.begunReasoning = last.value("reasoning_content", "");
    messages.erase(messages.size() - 1);
}

}  // namespace

ApiRequest readChatRequest(const Json& json, const ReplyDefaults& defaults) {
    const Fields body(json, "");
    ApiRequest request = readCommon(body, defaults);
    GenerationSettings& settings = request.chat.settings;
    Json variables = Json::object();
    setThinking(variables, readThinking(body, defaults.thinking));
    if (const auto own = body.object("chat_template_kwargs")) variables.update(own->json());
    variables.erase("tools");
    variables["add_generation_prompt"] = true;
    variables["messages"] = readMessages(body, request.pictures);
    takeBeginning(body, variables["messages"], settings);
    if (Json tools = readToolChoice(body, settings.demands); !tools.empty()) variables["tools"] = std::move(tools);
    request.chat.variables = std::make_shared<const Json>(std::move(variables));
    return request;
}

ApiRequest readCompletionRequest(const Json& json, const ReplyDefaults& defaults) {
    const Fields body(json, "");
    ApiRequest request = readCommon(body, defaults);
    const Json* prompt = body.find("prompt");
    if (prompt != nullptr && prompt->is_array() && prompt->size() == 1) prompt = &prompt->front();
    if (prompt == nullptr || !prompt->is_string()) refuseField("prompt", "must be one string");
    if (!body.text("suffix").value_or("").empty())
        refuseField("suffix", "is not supported: write the model's own markers into the prompt");
    request.echoes = body.flag("echo") == true;
    if (request.echoes && request.wantsOdds)
        refuseField("echo", "cannot go with \"logprobs\": `dray logits` scores a prompt");
    request.chat.plainText = prompt->get<std::string>();
    request.chat.settings.readsSpecialTokens = true;
    return request;
}

}  // namespace dray::server
