#include "inference/text/token_odds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/text/tokenizer/vocabulary.h"

namespace dray {

TokenOdds oddsOf(Token chosen, std::span<const float> logits, int alternatives, const Vocabulary& vocabulary) {
    const float peak = std::ranges::max(logits);
    double total = 0;
    for (const float logit : logits) total += std::exp(logit - peak);
    const auto entryOf = [&](Token token) {
        TokenOdds::Entry entry{{}, double{logits[token]} - peak - std::log(total)};
        if (vocabulary.contains(token)) vocabulary.appendText(token, entry.bytes);
        return entry;
    };
    std::vector<Token> tokens(logits.size());
    std::iota(tokens.begin(), tokens.end(), 0);
    const auto end = tokens.begin() + std::min<int64_t>(alternatives, std::ssize(tokens));
    std::ranges::partial_sort(tokens, end, {}, [&](Token token) { return std::pair(-logits[token], token); });
    TokenOdds odds{entryOf(chosen)};
    std::transform(tokens.begin(), end, std::back_inserter(odds.likeliest), entryOf);
    return odds;
}

}  // namespace dray
