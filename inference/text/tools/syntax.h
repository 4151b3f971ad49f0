#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "inference/text/prompt_text.h"
#include "inference/text/reply_demands.h"

namespace dray {

// How a family of models writes calls to tools: beforeAll, the calls with the separator between them, and afterAll.
// A call is beforeName, the name, afterName, the arguments and afterArguments.
struct ToolSyntax {
    enum class Notation {
        Wrapped,  // one JSON object has the name and the arguments
        Named,    // the name, and then a JSON object
        Tagged,
        Gemma,  // JSON with bare keys, and kGemmaQuote round strings
    };
    // An argument is beforeKey, its name, beforeText or beforeJson, the value, afterValue and the separator.
    struct Tags {
        std::string_view beforeKey, beforeText, beforeJson, afterValue, separator;
    };

    Notation notation;
    std::string_view opening;  // by which the calls are noticed
    std::string_view beforeAll, beforeName, afterName, afterArguments;
    std::optional<std::string_view> separator;  // none if a reply has only one call
    std::string_view afterAll;
    std::string_view nameMark;  // the part of beforeName that a reader looks for
    Tags tags;
    bool onlyAtStart = false;   // as the opening is ordinary text
    bool numbersCalls = false;  // a call's id is functions.NAME:N
};

constexpr std::string_view kGemmaQuote = "<|\"|>";

// The first is for models that have none of their own.
std::span<const ToolSyntax> allToolSyntaxes();

// `calls` is a message's tool_calls, with objects for arguments.
PromptText writeCalls(const ToolSyntax& syntax, const Json& calls);

// The schemas that a parameter may follow, through a reference, an anyOf or a list of types.
std::vector<Json> waysOf(const Json& parameter, const Json& root);
bool takesOnlyText(const Json& schema);

}  // namespace dray
