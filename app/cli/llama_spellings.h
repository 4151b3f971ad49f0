#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace dray::cli {

struct Respelling {
    std::vector<std::string> words;
    std::vector<std::string> notes;  // on the flags that do not do just what they say
};

// Turns llama.cpp's flags into Dray's. `takesValue` tells which of Dray's flags is followed by a value, which is left
// alone. Throws UsageError.
Respelling respellLlamaFlags(std::span<const std::string> words,
                             const std::function<bool(const std::string&)>& takesValue);

}  // namespace dray::cli
