#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace dray {

// How much a model reasons before it answers. Default is whatever its template does unasked.
enum class Thinking { Default, Off, On, Low, Medium, High };

constexpr std::array<std::string_view, 6> kThinkingNames = {"default", "off", "on", "low", "medium", "high"};

inline std::string_view nameOf(Thinking thinking) { return kThinkingNames[static_cast<size_t>(thinking)]; }

inline std::optional<Thinking> thinkingNamed(std::string_view name) {
    for (size_t index = 0; index < kThinkingNames.size(); ++index) {
        if (kThinkingNames[index] == name) return static_cast<Thinking>(index);
    }
    return std::nullopt;
}

}  // namespace dray
