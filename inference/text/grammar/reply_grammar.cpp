#include "inference/text/grammar/reply_grammar.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inference/text/grammar/schema.h"

namespace dray {
namespace {

bool isStrict(const Json& tool) { return tool["function"].contains("strict") && tool["function"]["strict"] == true; }

class ReplyRules {
public:
    using Id = Grammar::Id;

    ReplyRules(const Vocabulary& vocabulary, const ReplyFormat& format, const ReplyDemands& demands)
        : format_(format),
          demands_(demands),
          marked_(vocabulary),
          json_(g_),
          gap_(g_.repeat(g_.oneOf("\n\n  "), 0, 2)) {}

    Matcher matcher() && {
        std::vector<Id> endings;
        if (!demands_.needsCall) endings.push_back(answer());
        if (format_.toolSyntax != nullptr) endings.push_back(calls());
        const Id root = g_.sequence({reasoning(), g_.choice(std::move(endings))});
        return {std::move(g_), root};
    }

private:
    Id marker(std::string_view text) { return g_.text(marked_(text)); }
    Id anyText() { return g_.without({Grammar::kEscape, ';'}); }

    Id reasoning() {
        if (const ChannelMarkers* channels = format_.channels) {
            return g_.optional(
                g_.sequence({marker(channels->header(channels->reasoningName)), g_.until(marked_(channels->end)),
                             marker(channels->start), marker(channels->role)}));
        }
        if (format_.openReasoning != nullptr)
            return g_.sequence({g_.until(marked_(format_.openReasoning->close)), gap_});
        for (const ReasoningMarkers& markers : allReasoningMarkers()) {
            if (format_.frame.opening.find(markers.open) == std::string::npos) continue;
            return g_.sequence(
                {gap_, g_.optional(g_.sequence({marker(markers.open), g_.until(marked_(markers.close)), gap_}))});
        }
        return gap_;
    }

    Id answer() {
        const Id header =
            marker(format_.channels != nullptr ? format_.channels->header(format_.channels->answerName) : "");
        if (const Json* schema = demands_.schema.get()) {
            return g_.sequence(
                {header, SchemaRules(g_, json_, *schema, SchemaRules::Manner::Strictly).ruleFor(*schema)});
        }
        const ToolSyntax& syntax = *format_.toolSyntax;
        if (format_.channels != nullptr) return g_.sequence({header, anyText()});
        if (!syntax.onlyAtStart) return g_.without(marked_(syntax.opening));
        return g_.sequence({g_.oneOf("!z|\xFE"), anyText()});
    }

    Id calls() {
        const ToolSyntax& syntax = *format_.toolSyntax;
        std::vector<Id> tools;
        for (const Json& tool : *format_.tools) {
            const std::string name = tool["function"]["name"];
            if (!demands_.tool.empty() && name != demands_.tool) continue;
            tools.push_back(g_.sequence({g_.text(name), marker(syntax.afterName), argumentsOf(tool)}));
        }
        const Id call = g_.choice(std::move(tools));
        const bool several = demands_.allowsSeveralCalls && demands_.tool.empty() && syntax.separator;
        const Id further = g_.sequence({marker(syntax.separator.value_or("")), marker(syntax.beforeName), call});
        // Where the model is free to answer, it may also say something first.
        const bool free = !demands_.needsCall && !demands_.schema && !syntax.onlyAtStart && format_.channels == nullptr;
        const std::string start = std::string(syntax.beforeAll).append(syntax.beforeName);
        const Id lead =
            free ? g_.sequence({g_.until(marked_(syntax.opening)), marker(start.substr(syntax.opening.size()))})
                 : marker(start);
        return g_.sequence(
            {lead, call, g_.repeat(further, 0, several ? Grammar::kEndless : 0), marker(syntax.afterAll)});
    }

    // With what follows them.
    Id argumentsOf(const Json& tool) {
        const ToolSyntax& syntax = *format_.toolSyntax;
        const Json& schema = tool["function"]["parameters"];
        SchemaRules rules(g_, json_, schema,
                          isStrict(tool) ? SchemaRules::Manner::Strictly : SchemaRules::Manner::Loosely);
        if (syntax.notation == ToolSyntax::Notation::Gemma) {
            if (isStrict(tool))
                fail(Fault::BadRequest, "Dray cannot enforce \"strict\" in this model's calls. Leave it out.");
            const Id quoted = g_.sequence({marker(kGemmaQuote), g_.until(marked_(kGemmaQuote))});
            const Id piece = g_.choice({quoted, g_.oneOf(" ;=~")});
            return g_.sequence(
                {g_.text("{"), g_.repeat(piece, 0, Grammar::kEndless), g_.text("}"), marker(syntax.afterArguments)});
        }
        const Id whole = rules.ruleFor(schema);
        const bool tagged = syntax.notation == ToolSyntax::Notation::Tagged;
        return g_.sequence({tagged ? taggedArguments(schema, rules) : whole, marker(syntax.afterArguments)});
    }

    Id taggedArguments(const Json& schema, SchemaRules& rules) {
        constexpr std::string_view kHere = "at this place in this model's calls";
        const ToolSyntax::Tags& tags = format_.toolSyntax->tags;
        rules.allowOnly(schema, "type properties required additionalProperties", kHere);
        if (!schema.contains("properties") || !schema["properties"].is_object()) return g_.text("");
        const Json required = schema.value("required", Json());
        std::vector<Id> arguments;
        for (const auto& [name, property] : schema["properties"].items()) {
            std::vector<Id> ways;
            const auto addText = [&](const Json& text) {
                rules.allowOnly(text, "type enum", kHere);
                if (!text.contains("enum"))
                    return ways.push_back(g_.sequence({marker(tags.beforeText), g_.until(marked_(tags.afterValue))}));
                for (const Json& value : text["enum"]) {
                    if (value.is_string())
                        ways.push_back(g_.sequence({marker(tags.beforeText), g_.text(value), marker(tags.afterValue)}));
                }
            };
            const auto add = [&](const Json& way) {
                if (takesOnlyText(way)) return addText(way);
                ways.push_back(g_.sequence({marker(tags.beforeJson), rules.ruleFor(way), marker(tags.afterValue)}));
            };
            std::ranges::for_each(waysOf(property, schema), add);
            const Id argument = g_.sequence(
                {marker(tags.beforeKey), g_.text(name), g_.choice(std::move(ways)), marker(tags.separator)});
            arguments.push_back(std::ranges::count(required, Json(name)) > 0 ? argument : g_.optional(argument));
        }
        return g_.sequence(std::move(arguments));
    }

    const ReplyFormat& format_;
    const ReplyDemands& demands_;
    Markers marked_;
    Grammar g_;
    JsonRules json_;
    Id gap_;
};

}  // namespace

std::optional<Constraint> constraintFor(const TextModel& model, const ReplyFormat& format,
                                        const ReplyDemands& demands) {
    const bool hasTools = format.toolSyntax != nullptr;
    if (demands.needsCall && !hasTools) fail(Fault::BadRequest, "A call is demanded, but there are no tools.");
    if (!demands.schema && !demands.needsCall && !(hasTools && std::ranges::any_of(*format.tools, isStrict))) return {};
    return Constraint(model, ReplyRules(model.tokenizer().vocabulary(), format, demands).matcher());
}

}  // namespace dray
