#pragma once

#include <algorithm>
#include <set>

#include "app/history/conversation.h"

namespace dray::app {

// What is known of every conversation, without its messages.
struct ConversationIndex {
    std::vector<ConversationSummary> list;     // most recent first
    std::vector<ConversationSummary> removed;  // most recently removed first
    std::set<std::string> folders;

    const ConversationSummary* find(const Id& conversation) const {
        for (const auto* summaries : {&list, &removed}) {
            const auto found = std::ranges::find(*summaries, conversation, &ConversationSummary::id);
            if (found != summaries->end()) return &*found;
        }
        return nullptr;
    }

    void erase(const Id& conversation) {
        for (auto* summaries : {&list, &removed}) {
            std::erase_if(*summaries, [&](const ConversationSummary& summary) { return summary.id == conversation; });
        }
    }

    // Adds it or moves it to where it belongs.
    void put(const ConversationSummary& summary) {
        erase(summary.id);
        if (!summary.folder.empty()) folders.insert(summary.folder);
        std::vector<ConversationSummary>& summaries = summary.removedAt == 0 ? list : removed;
        const auto older = [&](const ConversationSummary& other) {
            return std::pair(other.removedAt, other.updatedAt) <= std::pair(summary.removedAt, summary.updatedAt);
        };
        summaries.insert(std::ranges::find_if(summaries, older), summary);
    }

    bool operator==(const ConversationIndex&) const = default;
};

}  // namespace dray::app
