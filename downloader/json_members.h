#pragma once

#include <nlohmann/json.hpp>
#include <string>

// Reads the Hub's JSON, in which anything may be missing or of another type.
namespace dray::hub {

// Null where there is no such member. It never copies, so deep nesting cannot exhaust the stack.
inline const nlohmann::json& member(const nlohmann::json& object, const char* key) {
    static const nlohmann::json none;
    return object.is_object() && object.contains(key) ? object[key] : none;
}

inline std::string textOf(const nlohmann::json& value) {
    return value.is_string() ? value.get<std::string>() : std::string();
}

}  // namespace dray::hub
