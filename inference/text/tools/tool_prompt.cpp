#include "inference/text/tools/tool_prompt.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "inference/core/error.h"
#include "inference/text/tools/call_reader.h"

namespace dray {
namespace {

constexpr const char* kProbe = R"({
    "tools": [{"type": "function", "function": {"name": "probe_tool", "description": "Purpose1", "parameters":
        {"type": "object", "properties": {"key": {"type": "string", "description": "A key"}}, "required": ["key"]}}}],
    "messages": [
        {"role": "user", "content": "Question1"},
        {"role": "assistant", "content": "", "tool_calls": [
            {"id": "call00001", "type": "function", "function": {"name": "probe_tool", "arguments": {"key": "Value1"}}}]},
        {"role": "tool", "tool_call_id": "call00001", "name": "probe_tool", "content": "Result1"}]})";

bool shows(std::string_view prompt, std::string_view text) { return prompt.find(text) != std::string_view::npos; }

// Of those that read the call back, the one that is most like what was written.
const ToolSyntax* syntaxOfProbe(std::string_view written, const Json& tools) {
    const std::vector<ToolCall> expected{{"probe_tool", R"({"key":"Value1"})"}};
    const ToolSyntax* found = nullptr;
    for (const ToolSyntax& syntax : allToolSyntaxes()) {
        const size_t start = written.rfind(syntax.opening, written.rfind("probe_tool", written.find("Value1")));
        if (start == std::string_view::npos || readCalls(syntax, written.substr(start), tools) != expected) continue;
        if (shows(written, fmt::format("{}probe_tool{}", syntax.beforeName, syntax.afterName))) return &syntax;
        if (found == nullptr) found = &syntax;
    }
    return found;
}

// Lets markers pass through a template inside a message, and come out as the template's own text. No user can guess
// what stands in for them.
class StandIns {
public:
    std::string hide(const PromptText& text) {
        std::string hidden;
        for (const PromptText::Piece& piece : text.pieces) {
            if (piece.origin == PromptText::Origin::Template) markers_.push_back(piece.text);
            hidden += piece.origin == PromptText::Origin::Message ? piece.text
                                                                  : fmt::format("{}{}_", key_, markers_.size() - 1);
        }
        return hidden;
    }

    PromptText reveal(const PromptText& prompt) const {
        PromptText shown;
        for (const PromptText::Piece& piece : prompt.pieces) {
            std::string_view rest = piece.text;
            for (size_t at = 0; (at = rest.find(key_)) != std::string_view::npos;) {
                shown.append(rest.substr(0, at), piece.origin);
                rest.remove_prefix(at + key_.size());
                size_t number = 0;
                std::from_chars(rest.begin(), rest.end(), number);
                shown.append(markers_[number % markers_.size()], PromptText::Origin::Template);
                rest.remove_prefix(rest.find('_') + 1);
            }
            shown.append(rest, piece.origin);
        }
        return shown;
    }

private:
    std::string key_ = fmt::format("x{:08x}{:08x}x", std::random_device()(), std::random_device()());
    std::vector<std::string> markers_;
};

void addText(Json& message, const std::string& text) {
    Json& content = message["content"];
    if (content.is_array()) return content.push_back({{"type", "text"}, {"text", text}});
    const std::string before = content.is_string() ? content.get<std::string>() : "";
    content = before.empty() ? text : before + "\n\n" + text;
}

void describeTools(Json& variables, const ToolSyntax& syntax, StandIns& standIns) {
    std::string text = "You can call these tools. Each has a JSON schema for its arguments.\n";
    for (const Json& tool : variables["tools"]) text += tool["function"].dump() + '\n';
    const Json example = Json::parse(R"([{"function": {"name": "tool_name", "arguments": {"parameter": "value"}}}])");
    text += "\nTo call one, write exactly this, with its name and arguments, and then wait for the result:\n" +
            standIns.hide(writeCalls(syntax, example));
    Json& messages = variables["messages"];
    if (messages.empty() || messages[0]["role"] != "system")
        messages.insert(messages.begin(), Json{{"role", "system"}});
    addText(messages[0], text);
    variables.erase("tools");
}

// Templates are particular about ids, which mean nothing but which result is whose.
void renumberCalls(Json& messages, const ToolSyntax& syntax) {
    std::map<Json, std::pair<std::string, std::string>> renamed;
    int count = 0;
    for (Json& message : messages) {
        if (message.contains("tool_calls")) {
            for (Json& call : message["tool_calls"]) {
                const std::string name = call["function"]["name"];
                const std::string id =
                    syntax.numbersCalls ? fmt::format("functions.{}:{}", name, count) : fmt::format("call{:05}", count);
                renamed[std::exchange(call["id"], id)] = {id, name};
                ++count;
            }
        } else if (message.contains("tool_call_id") && renamed.contains(message["tool_call_id"])) {
            const auto& [id, name] = renamed[message["tool_call_id"]];
            message["tool_call_id"] = id;
            message["name"] = name;
        }
    }
}

void adaptCalls(Json& message, const ToolHabits& habits, StandIns& standIns) {
    if (!habits.showsCalls) {
        addText(message, standIns.hide(writeCalls(*habits.syntax, message["tool_calls"])));
        message.erase("tool_calls");
        return;
    }
    if (habits.needsNullContent) message["content"] = nullptr;
    for (Json& call : message["tool_calls"]) {
        if (habits.needsArgumentsAsText) call["function"]["arguments"] = call["function"]["arguments"].dump();
    }
}

}  // namespace

ToolHabits::ToolHabits(std::string_view templateSource, const Render& render) {
    Json probe = Json::parse(kProbe);
    const auto tried = [&](const Json& variables) -> std::string {
        try {
            return render(variables).joined();
        } catch (const Error&) {
            return {};
        }
    };
    showsTools =
        shows(tried({{"tools", probe["tools"]}, {"messages", Json::array({probe["messages"][0]})}}), "Purpose1");
    for (int way = 0; way < 4 && syntax == nullptr; ++way) {
        needsArgumentsAsText = way % 2 == 1;
        needsNullContent = way / 2 == 1;
        Json variables = probe;
        Json& reply = variables["messages"][1];
        if (needsNullContent) reply["content"] = nullptr;
        if (needsArgumentsAsText) reply["tool_calls"][0]["function"]["arguments"] = R"({"key": "Value1"})";
        const std::string prompt = tried(variables);
        if (!shows(prompt, "Value1") || !shows(prompt, "Question1")) continue;
        showsCalls = true;
        showsResults = shows(prompt, "Result1");
        const std::string_view written = std::string_view(prompt).substr(prompt.find("Question1"));
        syntax = syntaxOfProbe(written.substr(0, written.find("Result1")), probe["tools"]);
    }
    if (syntax != nullptr) return;
    if (showsCalls) fail(Fault::Unsupported, "This model writes calls to tools in a way that Dray cannot read.");
    const auto isMentioned = [&](const ToolSyntax& one) {
        return !one.onlyAtStart && shows(templateSource, one.opening);
    };
    const auto mentioned = std::ranges::find_if(allToolSyntaxes(), isMentioned);
    syntax = mentioned != allToolSyntaxes().end() ? &*mentioned : allToolSyntaxes().data();
    // A template that merely repeats any role has not taught its model this one.
    probe["messages"][1].erase("tool_calls");
    probe["messages"][1]["content"] = "Answer1";
    showsResults = shows(templateSource, "tool") && shows(tried(probe), "Result1");
}

bool offersTools(const Json& variables) { return variables.contains("tools") && !variables["tools"].empty(); }

bool involvesTools(const Json& variables) {
    const auto hasCalls = [](const Json& message) {
        return message.contains("tool_calls") || (message.contains("role") && message["role"] == "tool");
    };
    return offersTools(variables) ||
           (variables.contains("messages") && std::ranges::any_of(variables["messages"], hasCalls));
}

PromptText renderWithTools(Json variables, const ToolHabits& habits, const Render& render) {
    StandIns standIns;
    if (offersTools(variables) && !habits.showsTools) describeTools(variables, *habits.syntax, standIns);
    renumberCalls(variables["messages"], *habits.syntax);
    Json messages = Json::array();
    for (Json& message : variables["messages"]) {
        if (message.contains("tool_calls")) adaptCalls(message, habits, standIns);
        if (message["role"] != "tool" || habits.showsResults || !message["content"].is_string()) {
            messages.push_back(std::move(message));
            continue;
        }
        if (messages.empty() || messages.back()["role"] != "user") messages.push_back({{"role", "user"}});
        addText(messages.back(),
                fmt::format("<tool_response>\n{}\n</tool_response>", message["content"].get<std::string>()));
    }
    variables["messages"] = std::move(messages);
    return standIns.reveal(render(variables));
}

}  // namespace dray
