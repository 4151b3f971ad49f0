#pragma once

#include "app/history/conversation.h"

namespace dray::test {

inline app::Message said(const app::Id& id, const app::Id& parent, const std::string& text) {
    return {.id = id, .parent = parent, .parts = {{app::Part::Kind::Text, text}}};
}

// It sets every field. q has the replies a and b, and the talk goes on under a.
inline app::Conversation sampleTree() {
    using namespace app;
    const Message reply{.id = "b",
                        .parent = "q",
                        .role = Role::Assistant,
                        .createdAt = 1'700'000'000'123,
                        .parts = {{Part::Kind::Reasoning, "hm"}, {Part::Kind::Text, std::string("a\0b 😀", 8)}},
                        .status = Status::Failed,
                        .model = "Modèle",
                        .tokens = {0, 7, 151'000},
                        .statistics = {12, 0.25, 1.5, 38.5, 2},
                        .failure = {"It broke.", Remedy::MakeRoom},
                        .edited = true,
                        .firstSeen = "q",
                        .deleted = true};
    return {.id = "c",
            .title = "'); DROP TABLE parts; --",
            .updatedAt = 5,
            .leaf = "b",
            .messages = {said("q", "", "Why?"), said("a", "q", ""), reply, said("r", "a", "So?")},
            .createdAt = 3,
            .pinned = true,
            .folder = "Work",
            .titled = true,
            .settings = {"Terse",
                         "Be brief.",
                         {0.7F, 40, 0.9F, 0.05F, 1.1F, -0.5F, 0.3F, -1, UINT64_MAX},
                         99,
                         {"\n\n"},
                         Thinking::High,
                         true}};
}

inline app::Conversation showing(const app::Id& id, const std::string& hash) {
    const app::Part picture{app::Part::Kind::Picture, "", {hash, "模型.png", {640, 480}, Detail::Full}};
    return {id, "Look", 5, id + "q", {{.id = id + "q", .parts = {picture}}}};
}

}  // namespace dray::test
