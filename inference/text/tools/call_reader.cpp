#include "inference/text/tools/call_reader.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inference/core/error.h"
#include "inference/text/unicode.h"

namespace dray {
namespace {

std::string_view bare(std::string_view text) { return withoutLeadingSpace(withoutTrailingSpace(text)); }

// Discarded if it is not JSON.
Json jsonIn(std::string_view text) {
    try {
        return parseJson(text, "");
    } catch (const Error&) {
        return Json::value_t::discarded;
    }
}

bool isNameCharacter(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-' || c == '.';
}

class CallReader {
public:
    CallReader(const ToolSyntax& syntax, std::string_view text, const Json& tools)
        : syntax_(syntax), rest_(text), tools_(tools) {}

    std::optional<ToolCall> next() {
        if (syntax_.notation == ToolSyntax::Notation::Wrapped) return wrapped();
        if (!takeUpTo(syntax_.nameMark)) return std::nullopt;
        const std::string name = takeName();
        const Json arguments = syntax_.notation == ToolSyntax::Notation::Tagged  ? tagged(name)
                               : syntax_.notation == ToolSyntax::Notation::Gemma ? gemmaObject()
                                                                                 : takeObject();
        return callOf(name, arguments);
    }

private:
    static std::optional<ToolCall> callOf(const std::string& name, const Json& arguments) {
        if (name.empty() || !arguments.is_object()) return std::nullopt;
        return ToolCall{name, arguments.dump(-1, ' ', false, Json::error_handler_t::replace)};
    }

    // The mark is taken too.
    std::optional<std::string_view> takeUpTo(std::string_view mark) {
        const size_t at = rest_.find(mark);
        if (at == std::string_view::npos) return std::nullopt;
        return std::exchange(rest_, rest_.substr(at + mark.size())).substr(0, at);
    }

    const Json* toolNamed(std::string_view name) const {
        const auto found =
            std::ranges::find_if(tools_, [&](const Json& tool) { return tool["function"]["name"] == name; });
        return found == tools_.end() ? nullptr : &(*found)["function"];
    }

    std::string takeName() {
        constexpr std::string_view kNamespace = "functions.";
        rest_ = withoutLeadingSpace(rest_);
        if (syntax_.numbersCalls && rest_.starts_with(kNamespace)) rest_.remove_prefix(kNamespace.size());
        size_t length = std::ranges::find_if_not(rest_, isNameCharacter) - rest_.begin();
        for (const Json& tool : tools_) {
            const auto& known = tool["function"]["name"].get_ref<const std::string&>();
            if (rest_.starts_with(known)) length = std::max(length, known.size());
        }
        return std::string(std::exchange(rest_, rest_.substr(length)).substr(0, length));
    }

    Json takeObject() {
        rest_.remove_prefix(std::min(rest_.find('{'), rest_.size()));
        int depth = 0;
        bool inString = false;
        for (size_t at = 0; at < rest_.size(); ++at) {
            const char c = rest_[at];
            if (c == '"') inString = !inString;
            if (inString && c == '\\') ++at;
            if (!inString && c == '{') ++depth;
            if (!inString && c == '}' && --depth == 0)
                return jsonIn(std::exchange(rest_, rest_.substr(at + 1)).substr(0, at + 1));
        }
        return {};
    }

    std::optional<ToolCall> wrapped() {
        Json call = takeObject();
        if (!call.is_object() || !call["name"].is_string()) return std::nullopt;
        const std::string name = call["name"];
        const Json given = call[call.contains("parameters") ? "parameters" : "arguments"];
        if (syntax_.onlyAtStart && (toolNamed(name) == nullptr || given.is_null())) return std::nullopt;
        return callOf(name, given.is_string() ? jsonIn(given.get<std::string>())
                            : given.is_null() ? Json::object()
                                              : given);
    }

    Json gemmaObject() {
        std::string json;
        const auto body = takeUpTo(syntax_.afterArguments);
        for (CallReader inner(syntax_, body.value_or(""), tools_); !inner.rest_.empty();) {
            std::string_view& rest = inner.rest_;
            const size_t word = std::ranges::find_if_not(rest, isNameCharacter) - rest.begin();
            if (rest.starts_with(kGemmaQuote)) {
                inner.takeUpTo(kGemmaQuote);
                json +=
                    Json(inner.takeUpTo(kGemmaQuote).value_or("")).dump(-1, ' ', false, Json::error_handler_t::replace);
            } else {
                const std::string_view taken = rest.substr(0, std::max<size_t>(word, 1));
                rest.remove_prefix(taken.size());
                json += word > 0 && rest.starts_with(':') ? fmt::format("\"{}\"", taken) : std::string(taken);
            }
        }
        return jsonIn(json);
    }

    Json tagged(const std::string& name) {
        const ToolSyntax::Tags& tags = syntax_.tags;
        const std::string_view end = syntax_.afterArguments.substr(0, syntax_.afterArguments.find('\n'));
        Json arguments = Json::object();
        while (rest_.find(tags.beforeKey) < rest_.find(end)) {
            takeUpTo(tags.beforeKey);
            const auto key = takeUpTo(tags.beforeText.substr(0, 1));
            // The value follows the last tag of those after the key.
            const bool saidToBeText =
                tags.beforeText != tags.beforeJson && rest_.starts_with(tags.beforeText.substr(1));
            for (const char c : tags.beforeText.substr(1)) {
                if (c == '>') takeUpTo(">");
            }
            auto value = takeUpTo(bare(tags.afterValue));
            if (!key || !value) return {};
            if (tags.beforeText.ends_with('\n') && value->starts_with('\n')) value->remove_prefix(1);
            if (tags.afterValue.starts_with('\n') && value->ends_with('\n')) value->remove_suffix(1);
            const std::string parameter(bare(*key));
            arguments[parameter] = saidToBeText ? Json(*value) : typed(*value, name, parameter);
        }
        return takeUpTo(end) ? arguments : Json();
    }

    Json typed(std::string_view value, const std::string& tool, const std::string& parameter) const {
        // Some templates write values as Python does.
        const std::string_view word = bare(value);
        Json parsed = jsonIn(word == "True" ? "true" : word == "False" ? "false" : word == "None" ? "null" : word);
        const Json* known = toolNamed(tool);
        const Json::json_pointer place = Json::json_pointer("/parameters/properties") / parameter;
        if (parsed.is_discarded()) return value;
        if (known == nullptr || !known->contains(place)) return parsed;
        const std::vector<Json> ways = waysOf((*known)[place], (*known)["parameters"]);
        const auto takesParsed = [&](const Json& way) {
            if (!way.contains("type")) return true;
            return !parsed.is_string() &&
                   (way["type"] == parsed.type_name() || (way["type"] == "integer" && parsed.is_number()));
        };
        return std::ranges::any_of(ways, takesOnlyText) && std::ranges::none_of(ways, takesParsed) ? Json(value)
                                                                                                   : parsed;
    }

    const ToolSyntax& syntax_;
    std::string_view rest_;
    const Json& tools_;
};

}  // namespace

std::vector<ToolCall> readCalls(const ToolSyntax& syntax, std::string_view text, const Json& tools) {
    std::vector<ToolCall> calls;
    CallReader reader(syntax, text, tools);
    while (auto call = reader.next()) calls.push_back(std::move(*call));
    return calls;
}

}  // namespace dray
