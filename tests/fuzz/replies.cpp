// What a model writes, and the grammars that bind it.

#include <random>

#include "inference/text/grammar/matcher.h"
#include "inference/text/grammar/schema.h"
#include "inference/text/reply_stream.h"
#include "tests/fuzz/targets.h"
#include "tests/inference/text/marked_model.h"

namespace dray::fuzz {
namespace {

void requireUtf8(const std::string& text) {
    require(Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore) ==
                Json(text).dump(-1, ' ', false, Json::error_handler_t::replace),
            "A reply is UTF-8");
}

// As a model with no sense would write it. Nothing if it does not come to an end.
std::optional<std::string> babble(Matcher& matcher, std::minstd_rand& random) {
    std::string letters = "{}[]\",:\\ -.+0123456789TZabcdefghijklmnopqrstuvwxyz";
    std::string text;
    while (!matcher.isComplete()) {
        std::ranges::shuffle(letters, random);
        const auto next = std::ranges::find_if(letters, [&](const char& c) { return matcher.allows({&c, 1}); });
        if (next == letters.end() || text.size() > 40) return std::nullopt;
        matcher.advance({&*next, 1});
        text += *next;
    }
    return text;
}

}  // namespace

// The tools' syntax, the reasoning's markers, a stop string, and the reply.
void reply(std::string_view input) {
    static const TextModel text = test::modelOf(test::kAllMarkers, "{{ messages[0].content }}");
    static const auto tools = std::make_shared<const Json>(Json::parse(R"([{"function": {"name": "get", "parameters":
        {"type": "object", "properties": {"city": {"type": "string"}, "days": {"type": "integer"}}}}}])"));
    const ToolSyntax& syntax = allToolSyntaxes()[takeChoice(input, allToolSyntaxes().size())];
    const auto markers = allReasoningMarkers();
    const size_t opened = takeChoice(input, markers.size() + 2);
    PromptText prompt;
    prompt.append(opened < markers.size()    ? markers[opened].open
                  : opened == markers.size() ? "<|start|>assistant"
                                             : "",
                  PromptText::Origin::Template);
    ReplyFormat format = formatOfReplyTo(prompt, {});
    format.toolSyntax = &syntax;
    format.tools = tools;
    std::vector<std::string> stops;
    if (const auto stop = takePart(input); !stop.empty()) stops.emplace_back(stop);

    ReplyStream stream(text.tokenizer().vocabulary(), format, stops, [](const ReplyEvent& event) {
        require(!event.text.empty(), "No event is empty");
        requireUtf8(event.text);
    });
    for (const Token token : text.tokenizer().encode(input, Tokenizer::Specials::AsTokens)) {
        if (!stream.foundStopString()) stream.add(token);
    }
    for (const ToolCall& call : stream.finish()) {
        requireUtf8(call.name);
        require(Json::parse(call.arguments).is_object(), "A call's arguments are a JSON object");
    }
}

// The manner, a schema, and a text to follow.
void schema(std::string_view input) {
    const auto manner = takeChoice(input, 2) == 0 ? SchemaRules::Manner::Strictly : SchemaRules::Manner::Loosely;
    const Json root = parseJson(takePart(input), "The schema");
    Grammar grammar;
    JsonRules json(grammar);
    const Grammar::Id rule = SchemaRules(grammar, json, root, manner).ruleFor(root);
    Matcher matcher(std::move(grammar), rule);
    const std::string start(matcher.allows(input) ? input : "");
    matcher.advance(start);
    std::minstd_rand random(input.size() + 1);
    if (const auto rest = babble(matcher, random))
        require(Json::accept(start + *rest), "What a grammar allows is JSON");
}

}  // namespace dray::fuzz
