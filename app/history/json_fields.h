#pragma once

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "inference/core/json.h"

// Reads JSON in which anything may be absent, null or of another type.
namespace dray::app {

// Null if there is none.
template <typename Document>
const Document& fieldOf(const Document& object, const char* key) {
    static const Document null;
    const auto found = object.find(key);
    return found == object.end() ? null : *found;
}

// Empty if there is none.
template <typename Document>
const Document& arrayAt(const Document& object, const char* key) {
    static const Document empty = Document::array();
    const Document& field = fieldOf(object, key);
    return field.is_array() ? field : empty;
}

template <typename Document>
std::string textAt(const Document& object, const char* key) {
    const Document& field = fieldOf(object, key);
    return field.is_string() ? field.template get<std::string>() : std::string();
}

template <typename Document>
bool flagAt(const Document& object, const char* key) {
    const Document& field = fieldOf(object, key);
    return field.is_boolean() && field.template get<bool>();
}

// Nothing unless a Number can hold it. It may be written as a string.
template <typename Number, typename Document>
std::optional<Number> numberIn(const Document& value) {
    if (value.is_string()) {
        const auto& text = value.template get_ref<const std::string&>();
        if (text.find_first_not_of("0123456789+-.eE") != std::string::npos) return std::nullopt;
        return numberIn<Number>(Document::parse(text, nullptr, false));
    }
    if (!value.is_number()) return std::nullopt;
    const auto real = value.template get<double>();
    if constexpr (std::is_integral_v<Number>) {
        const auto fitted = [](auto whole) {
            return std::in_range<Number>(whole) ? std::optional(static_cast<Number>(whole)) : std::nullopt;
        };
        if (value.is_number_unsigned()) return fitted(value.template get<uint64_t>());
        if (value.is_number_integer()) return fitted(value.template get<int64_t>());
        return real == std::trunc(real) && std::abs(real) < 0x1p63 ? fitted(static_cast<int64_t>(real)) : std::nullopt;
    } else {
        if (std::abs(real) <= std::numeric_limits<Number>::max()) return static_cast<Number>(real);
        return std::nullopt;
    }
}

template <typename Number, typename Document>
Number numberAt(const Document& object, const char* key) {
    return numberIn<Number>(fieldOf(object, key)).value_or(0);
}

// A reply that was cut short may end inside a character, which becomes U+FFFD.
inline std::string dumped(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace dray::app
