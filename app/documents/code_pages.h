#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dray::app {

// To UTF-8, from an encoding by iconv's name for it. Nothing if the bytes are not in it, or the name is unknown.
std::optional<std::string> convertFrom(const std::string& encoding, std::string_view bytes);

// Text in the legacy encoding that it declares, or else resembles. Nothing if it resembles none.
std::optional<std::string> fromCodePage(std::string_view bytes);

// Never fails: the five bytes that Windows-1252 lacks become U+FFFD.
std::string fromWestern(std::string_view bytes);

}  // namespace dray::app
