#include "inference/text/tools/syntax.h"

#include <array>
#include <nlohmann/json.hpp>

namespace dray {
namespace {

using Notation = ToolSyntax::Notation;

// clang-format off
constexpr auto kToolSyntaxes = std::to_array<ToolSyntax>({
    // Qwen2.5 and 3, Hermes, Granite 4
    {Notation::Wrapped, "<tool_call>", "", "<tool_call>\n{\"name\": \"", R"(", "arguments": )", "}\n</tool_call>", "\n"},
    // Qwen3-Coder, Qwen3.5
    {Notation::Tagged, "<tool_call>", "", "<tool_call>\n<function=", ">\n", "</function>\n</tool_call>", "\n", "",
     "<function=", {"<parameter=", ">\n", ">\n", "\n</parameter>", "\n"}},
    // GLM-4.5 and 4.6, and then 4.7
    {Notation::Tagged, "<tool_call>", "", "<tool_call>", "\n", "</tool_call>", "\n", "", "<tool_call>",
     {"<arg_key>", "</arg_key>\n<arg_value>", "</arg_key>\n<arg_value>", "</arg_value>", "\n"}},
    {Notation::Tagged, "<tool_call>", "", "<tool_call>", "", "</tool_call>", "", "", "<tool_call>",
     {"<arg_key>", "</arg_key><arg_value>", "</arg_key><arg_value>", "</arg_value>", ""}},
    // DeepSeek-V2.5, V3 and R1; V3.1; V3.2; V4
    {Notation::Named, "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>function<｜tool▁sep｜>",
     "\n```json\n", "\n```<｜tool▁call▁end｜>", "\n", "<｜tool▁calls▁end｜>", "<｜tool▁sep｜>"},
    {Notation::Named, "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<｜tool▁sep｜>",
     "<｜tool▁call▁end｜>", "", "<｜tool▁calls▁end｜>", "<｜tool▁call▁begin｜>"},
    {Notation::Tagged, "<｜DSML｜function_calls>", "<｜DSML｜function_calls>\n", "<｜DSML｜invoke name=\"", "\">\n",
     "</｜DSML｜invoke>", "\n", "\n</｜DSML｜function_calls>", "invoke name=\"",
     {"<｜DSML｜parameter name=\"", R"(" string="true">)", R"(" string="false">)", "</｜DSML｜parameter>", "\n"}},
    {Notation::Tagged, "<｜DSML｜tool_calls>", "<｜DSML｜tool_calls>\n", "<｜DSML｜invoke name=\"", "\">\n",
     "</｜DSML｜invoke>", "\n", "\n</｜DSML｜tool_calls>", "invoke name=\"",
     {"<｜DSML｜parameter name=\"", R"(" string="true">)", R"(" string="false">)", "</｜DSML｜parameter>", "\n"}},
    // Kimi
    {Notation::Named, "<|tool_calls_section_begin|>", "<|tool_calls_section_begin|>", "<|tool_call_begin|>functions.",
     ":0<|tool_call_argument_begin|>", "<|tool_call_end|>", "", "<|tool_calls_section_end|>", "<|tool_call_begin|>", {},
     false, true},
    // Mistral, up to Nemo and since
    {Notation::Wrapped, "[TOOL_CALLS]", "[TOOL_CALLS][", R"({"name": ")", R"(", "arguments": )", "}", ", ", "]"},
    {Notation::Named, "[TOOL_CALLS]", "", "[TOOL_CALLS]", "[ARGS]", "", "", "", "[TOOL_CALLS]"},
    // gpt-oss
    {Notation::Named, "to=functions.", "", "<|channel|>commentary to=functions.", " json<|message|>", "", std::nullopt, "",
     "to=functions."},
    // Granite 3
    {Notation::Wrapped, "<|tool_call|>", "<|tool_call|>[", R"({"name": ")", R"(", "arguments": )", "}", ", ", "]"},
    // Gemma 4
    {Notation::Gemma, "<|tool_call>", "", "<|tool_call>call:", "", "<tool_call|>", "", "", "<|tool_call>call:"},
    // Llama 3
    {Notation::Wrapped, "{\"", "", R"({"name": ")", R"(", "parameters": )", "}", std::nullopt, "", "", {}, true},
});
// clang-format on

}  // namespace

std::span<const ToolSyntax> allToolSyntaxes() { return kToolSyntaxes; }

PromptText writeCalls(const ToolSyntax& syntax, const Json& calls) {
    PromptText text;
    const auto mark = [&](std::string_view marker) { text.append(marker, PromptText::Origin::Template); };
    const auto say = [&](const std::string& words) { text.append(words, PromptText::Origin::Message); };
    mark(syntax.beforeAll);
    for (const Json& call : calls) {
        if (&call != &calls.front()) mark(syntax.separator.value_or("\n"));
        const Json& arguments = call["function"]["arguments"];
        mark(syntax.beforeName);
        say(call["function"]["name"]);
        mark(syntax.afterName);
        if (syntax.notation == Notation::Tagged) {
            for (const auto& [name, value] : arguments.items()) {
                mark(syntax.tags.beforeKey);
                say(name);
                mark(value.is_string() ? syntax.tags.beforeText : syntax.tags.beforeJson);
                say(value.is_string() ? value.get<std::string>() : value.dump());
                mark(syntax.tags.afterValue);
                mark(syntax.tags.separator);
            }
        } else {
            say(arguments.dump());
        }
        mark(syntax.afterArguments);
    }
    mark(syntax.afterAll);
    return text;
}

std::vector<Json> waysOf(const Json& parameter, const Json& root) {
    const auto resolved = [&](const Json& schema) {
        try {
            const std::string address = schema.contains("$ref") ? schema["$ref"].get<std::string>() : "";
            return address.starts_with('#') ? &root.at(Json::json_pointer(address.substr(1))) : &schema;
        } catch (const Json::exception&) {
            return &schema;
        }
    };
    const Json& whole = *resolved(parameter);
    std::vector<Json> ways;
    for (const Json& each : whole.contains("anyOf") ? whole["anyOf"] : Json::array({whole})) {
        const Json& way = *resolved(each);
        if (!way.contains("type")) ways.push_back(way);
        for (const Json& type : way.contains("type") ? way["type"] : Json()) ways.emplace_back(way)["type"] = type;
    }
    return ways;
}

bool takesOnlyText(const Json& schema) { return schema.contains("type") && schema["type"] == "string"; }

}  // namespace dray
