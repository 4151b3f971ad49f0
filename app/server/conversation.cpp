#include "app/server/conversation.h"

#include <nlohmann/json.hpp>

#include "app/pictures/decode.h"
#include "app/server/limits.h"
#include "inference/core/error.h"
#include "inference/text/unicode.h"

namespace dray::server {
namespace {

template <typename Read>
Json eachOf(const Fields& owner, const char* name, const Read& read) {
    Json results = Json::array();
    for (const Json& item : owner.list(name)) {
        results.push_back(read(Fields(item, fmt::format("{}[{}]", owner.pathOf(name), results.size()))));
    }
    return results;
}

SentPicture readPicture(const Fields& part) {
    const bool bare = part.find("image_url") != nullptr && part.find("image_url")->is_string();
    const std::string url = bare ? part.neededText("image_url") : part.neededObject("image_url").neededText("url");
    const std::string name = part.pathOf("image_url");
    const size_t comma = url.find(',');
    if (!url.starts_with("data:") || !std::string_view(url).substr(0, comma).ends_with(";base64")) {
        refuseField(name,
                    "must be a data URL, such as data:image/png;base64,..., since Dray fetches no address and opens no "
                    "file for a request");
    }
    const QByteArray bytes =
        QByteArray::fromBase64(QByteArray::fromStdString(url).mid(static_cast<qsizetype>(comma) + 1));
    const std::string detail = bare ? "" : part.neededObject("image_url").text("detail").value_or("");
    return {bytes, name, app::inspectPicture(bytes, name).size,
            detail == "low"    ? Detail::Low
            : detail == "high" ? Detail::Full
                               : Detail::Medium};
}

// Text alone becomes a string, which every template takes.
Json readContent(const Fields& message, std::vector<SentPicture>& pictures) {
    const Json* content = message.find("content");
    if (content == nullptr || !content->is_array()) return message.text("content").value_or("");
    const size_t before = pictures.size();
    std::string joined;
    Json parts = eachOf(message, "content", [&](const Fields& part) -> Json {
        const std::string type = part.neededText("type");
        if (type == "image_url") {
            pictures.push_back(readPicture(part));
            return {{"type", "image"}};
        }
        if (type != "text") refuseField(part.pathOf("type"), "must be text or image_url");
        joined += (joined.empty() ? "" : "\n") + part.neededText("text");
        return {{"type", "text"}, {"text", part.neededText("text")}};
    });
    return pictures.size() > before ? std::move(parts) : Json(joined);
}

Json readCall(const Fields& call) {
    const Fields function = call.neededObject("function");
    const Json* given = function.find("arguments");
    Json arguments = given != nullptr && given->is_object() ? *given : Json::object();
    if (given != nullptr && !given->is_object() && !withoutLeadingSpace(function.neededText("arguments")).empty()) {
        arguments = parseBody(function.neededText("arguments"), function.pathOf("arguments"));
    }
    return {{"id", call.text("id").value_or("")},
            {"type", "function"},
            {"function", {{"name", function.neededText("name")}, {"arguments", std::move(arguments)}}}};
}

Json readMessage(const Fields& given, std::vector<SentPicture>& pictures) {
    const std::string role = given.neededText("role");
    if (role != "system" && role != "developer" && role != "user" && role != "assistant" && role != "tool") {
        refuseField(given.pathOf("role"), "must be system, developer, user, assistant or tool");
    }
    if (role != "assistant" && given.find("content") == nullptr) refuseField(given.pathOf("content"), "is missing");
    Json message = {{"role", role == "developer" ? "system" : role}, {"content", readContent(given, pictures)}};
    if (const auto name = given.text("name")) message["name"] = *name;
    if (role == "tool") message["tool_call_id"] = given.text("tool_call_id").value_or("");
    if (role != "assistant") return message;
    for (const char* name : {"reasoning", "reasoning_content"}) {
        if (const auto reasoning = given.text(name)) message["reasoning_content"] = *reasoning;
    }
    if (!given.list("tool_calls").empty()) message["tool_calls"] = eachOf(given, "tool_calls", readCall);
    return message;
}

// Some templates fail without a description or properties.
Json readTool(const Fields& tool) {
    constexpr size_t kLongestName = 128;
    if (tool.text("type").value_or("function") != "function") refuseField(tool.pathOf("type"), "must be function");
    const Fields given = tool.neededObject("function");
    const std::string name = given.neededText("name");
    const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-.:/").find(char(c)) != std::string_view::npos;
    };
    if (name.empty() || name.size() > kLongestName || !std::ranges::all_of(name, isPlain)) {
        refuseField(given.pathOf("name"), "must be up to 128 letters, digits or any of _-.:/");
    }
    Json parameters = given.find("parameters") != nullptr ? given.neededObject("parameters").json() : Json::object();
    if (parameters.empty())
        parameters = {{"type", "object"}, {"properties", Json::object()}, {"additionalProperties", false}};
    Json function = {
        {"name", name}, {"description", given.text("description").value_or("")}, {"parameters", std::move(parameters)}};
    if (given.flag("strict") == true) function["strict"] = true;
    return {{"type", "function"}, {"function", std::move(function)}};
}

}  // namespace

Json readMessages(const Fields& body, std::vector<SentPicture>& pictures) {
    if (body.list("messages").empty()) refuseField("messages", "must be a list of one message or more");
    return eachOf(body, "messages", [&](const Fields& message) { return readMessage(message, pictures); });
}

Json readTools(const Fields& body) {
    if (body.list("tools").size() > kMostTools) refuseField("tools", fmt::format("must have at most {}", kMostTools));
    return eachOf(body, "tools", readTool);
}

}  // namespace dray::server
