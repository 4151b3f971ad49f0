#pragma once

#include <string>
#include <string_view>

namespace dray::app {

// Text in UTF-8, UTF-16, UTF-32 or a legacy code page, as valid UTF-8 without a byte-order mark. Line ends stay as they
// are. Throws Fault::Unsupported, starting from `name`, for what is not text or is in no encoding that can be told.
std::string toUtf8(std::string_view bytes, const std::string& name);

}  // namespace dray::app
