#include "inference/text/token_reuse.h"

#include <algorithm>

namespace dray {
namespace {

// The tokens up to the first control token or row of a picture.
struct Stretch {
    Stretch(const Vocabulary& vocabulary, std::span<const Token> tokens) {
        for (const Token token : tokens) {
            if (token < 0 || vocabulary.kind(token) == TokenKind::Control) break;
            vocabulary.appendText(token, text);
            ends.push_back(text.size());
        }
    }

    std::string text;
    std::vector<size_t> ends;  // of each token, in `text`
};

struct Counts {
    size_t held = 0;
    size_t fresh = 0;
};

// How many tokens of each lead to the last place where both have a boundary.
Counts lastCommonBoundary(const Stretch& held, const Stretch& fresh) {
    for (size_t count = fresh.ends.size(); count > 0; --count) {
        const auto found = std::ranges::lower_bound(held.ends, fresh.ends[count - 1]);
        if (found != held.ends.end() && *found == fresh.ends[count - 1]) {
            return {static_cast<size_t>(found - held.ends.begin()) + 1, count};
        }
    }
    return {};
}

}  // namespace

std::vector<Token> withHeldTokens(const Vocabulary& vocabulary, std::span<const Token> fresh,
                                  std::span<const Token> held) {
    std::vector<Token> result;
    const auto keep = [&](Counts counts) {
        result.insert(result.end(), held.begin(), held.begin() + std::ptrdiff_t(counts.held));
        held = held.subspan(counts.held);
        fresh = fresh.subspan(counts.fresh);
    };
    while (!held.empty()) {
        const Stretch old(vocabulary, held);
        const Stretch now(vocabulary, fresh);
        if (old.text != now.text) {
            // A reply that was cut short: the sequence never saw its last token.
            const bool unfinished = old.ends.size() == held.size() && now.text.starts_with(old.text);
            if (unfinished) keep(lastCommonBoundary(old, now));
            break;
        }
        keep({old.ends.size(), now.ends.size()});
        if (held.empty() || fresh.empty() || held[0] != fresh[0]) break;
        keep({1, 1});
    }
    result.insert(result.end(), fresh.begin(), fresh.end());
    return result;
}

}  // namespace dray
