#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/history/conversation.h"

// Text as search sees it: without case, accents or punctuation. A word matches from its start, and a run of a script
// that has no spaces, such as Chinese, matches anywhere.
namespace dray::app {

// What the index holds for a text: each of its words, and each pair of neighbours in a run, once.
std::string indexWords(std::string_view text);

class SearchTerms {
public:
    explicit SearchTerms(std::string_view typed);

    bool empty() const { return terms_.empty(); }
    // For FTS5's MATCH. It finds every text that has the terms, and a few more.
    std::string expression() const;
    // If the text has every term, the passage around the first of them.
    std::optional<ChatHit> findIn(std::string_view text) const;

private:
    std::vector<std::u32string> terms_;
};

}  // namespace dray::app
