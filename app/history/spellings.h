#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "app/history/conversation.h"

// How the history and its exports spell the enumerations, in the order of their values.
namespace dray::app {

using Spellings = std::span<const std::string_view>;

constexpr auto kRoles = std::to_array<std::string_view>({"system", "user", "assistant"});
constexpr auto kKinds = std::to_array<std::string_view>({"text", "reasoning", "picture", "document"});
constexpr auto kRemedies =
    std::to_array<std::string_view>({"retry", "choose_model", "download", "make_room", "use_cpu", "change_settings",
                                     "load_anyway", "less_detail", "more_context"});
constexpr auto kStatuses = std::to_array<std::string_view>(
    {"complete", "streaming", "stopped", "interrupted", "max_tokens", "context_full", "failed"});

template <typename Enum>
std::string_view spell(Spellings names, Enum value) {
    return names[static_cast<size_t>(value)];
}

// The first value, if the name is unknown.
template <typename Enum>
Enum spelled(Spellings names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    return static_cast<Enum>(found == names.end() ? 0 : found - names.begin());
}

}  // namespace dray::app
