#include "app/server/body.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "app/server/limits.h"
#include "inference/core/error.h"

namespace dray::server {
namespace {

// Counts marks outside strings, before any memory is spent on the document.
void refuseIfIntricate(std::string_view text, const std::string& name) {
    std::vector<int> members;
    int values = 0;
    bool inString = false;
    const auto refuse = [&](const char* what, int limit) {
        throw Refusal(400, fmt::format("{} has more than {} {}.", name, limit, what));
    };
    for (size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"') inString = !inString;
        if (inString) {
            at += c == '\\' ? 1 : 0;
            continue;
        }
        if (c == '{' || c == '[') members.push_back(0);
        if ((c == '}' || c == ']') && !members.empty()) members.pop_back();
        if (std::ssize(members) > kMostNesting) refuse("levels of nesting", kMostNesting);
        if (c == ':' && !members.empty() && ++members.back() > kMostMembers)
            refuse("members in one object", kMostMembers);
        if ((c == ',' || c == '{' || c == '[') && ++values > kMostValues) refuse("values", kMostValues);
    }
}

}  // namespace

Json parseBody(std::string_view text, const std::string& name) {
    refuseIfIntricate(text, name);
    try {
        if (Json body = parseJson(text, name); body.is_object()) return body;
    } catch (const Error& error) {
        throw Refusal(400, error.what());
    }
    throw Refusal(400, name + " must be a JSON object.");
}

Fields::Fields(const Json& object, std::string path) : object_(object), path_(std::move(path)) {
    if (!object.is_object()) refuseField(path_, "must be an object");
}

std::string Fields::pathOf(std::string_view name) const {
    return fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", name);
}

const Json* Fields::find(const char* name) const {
    const auto found = object_.find(name);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::optional<bool> Fields::flag(const char* name) const {
    const Json* value = find(name);
    if (value != nullptr && !value->is_boolean()) refuseField(pathOf(name), "must be true or false");
    return value == nullptr ? std::nullopt : std::optional(value->get<bool>());
}

std::optional<std::string> Fields::text(const char* name) const {
    return find(name) == nullptr ? std::nullopt : std::optional(neededText(name));
}

std::string Fields::neededText(const char* name) const {
    const Json* value = find(name);
    if (value == nullptr || !value->is_string()) refuseField(pathOf(name), "must be a string");
    return *value;
}

std::optional<float> Fields::number(const char* name, double least, double most) const {
    const Json* value = find(name);
    if (value == nullptr) return std::nullopt;
    if (!value->is_number() || value->get<double>() < least || value->get<double>() > most) {
        refuseField(pathOf(name), fmt::format("must be a number from {} to {}", least, most));
    }
    return value->get<float>();
}

std::optional<int64_t> Fields::integer(const char* name, int64_t least, int64_t most) const {
    const Json* value = find(name);
    if (value == nullptr) return std::nullopt;
    const double number = value->is_number() ? value->get<double>() : NAN;
    const bool whole = value->is_number_integer() || (number == std::floor(number) && std::abs(number) < 0x1p53);
    if (!whole || number < static_cast<double>(least) || number > static_cast<double>(most)) {
        refuseField(pathOf(name), fmt::format("must be a whole number from {} to {}", least, most));
    }
    return value->get<int64_t>();
}

const Json& Fields::list(const char* name) const {
    static const Json kEmpty = Json::array();
    const Json* value = find(name);
    if (value != nullptr && !value->is_array()) refuseField(pathOf(name), "must be a list");
    return value != nullptr ? *value : kEmpty;
}

std::optional<Fields> Fields::object(const char* name) const {
    return find(name) == nullptr ? std::nullopt : std::optional(neededObject(name));
}

Fields Fields::neededObject(const char* name) const {
    if (find(name) == nullptr) refuseField(pathOf(name), "is missing");
    return {*find(name), pathOf(name)};
}

std::string textOf(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace dray::server
