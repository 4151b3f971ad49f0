#include "inference/text/tokenizer/pre_tokenizer.h"

#include "inference/text/unicode.h"

namespace dray {
namespace {

// Calls `visit(end, isMatch)` for each match and each gap between matches.
template <typename Visit>
void forEachSpan(const Pattern& pattern, std::string_view text, Visit visit) {
    size_t visited = 0;
    for (size_t from = 0; from < text.size();) {
        const auto match = pattern.find(text, from);
        if (!match || match->start == text.size()) break;
        if (match->start > visited) visit(match->start, false);
        visit(match->end, true);
        from = visited = match->end;
        if (match->start == match->end) from += firstCharacter(text.substr(from)).length;
    }
    if (visited < text.size()) visit(text.size(), false);
}

bool joinsPrevious(step::Split::Behavior behavior, bool previousIsMatch, bool isMatch) {
    using enum step::Split::Behavior;
    return (behavior == MergedWithPrevious && isMatch && !previousIsMatch) ||
           (behavior == MergedWithNext && previousIsMatch && !isMatch) ||
           (behavior == Contiguous && previousIsMatch == isMatch);
}

void applySplit(const step::Split& split, std::span<const Step> rest, std::string_view text, TextPlace place,
                const PieceSink& sink) {
    size_t start = 0;
    size_t end = 0;
    bool previousIsMatch = false;
    const auto flush = [&] {
        if (split.behavior != step::Split::Behavior::Removed || !previousIsMatch) {
            applySteps(rest, text.substr(start, end - start), start == 0 ? place : TextPlace::Inside, sink);
        }
        start = end;
    };
    forEachSpan(split.pattern, text, [&](size_t spanEnd, bool matched) {
        const bool isMatch = matched != split.inverted;
        if (!joinsPrevious(split.behavior, previousIsMatch, isMatch)) flush();
        end = spanEnd;
        previousIsMatch = isMatch;
    });
    flush();
}

bool appliesTo(const step::Prepend& prepend, std::string_view text, TextPlace place) {
    if (prepend.unlessPresent && text.starts_with(prepend.prefix)) return false;
    return place == TextPlace::Start || (place == TextPlace::Inside && !prepend.onlyAtStart);
}

}  // namespace

void applySteps(std::span<const Step> steps, std::string_view text, TextPlace place, const PieceSink& sink) {
    if (text.empty()) return;
    if (steps.empty()) return sink(text, place);
    const Step& first = steps.front();
    const std::span<const Step> rest = steps.subspan(1);
    if (const auto* split = std::get_if<step::Split>(&first)) {
        applySplit(*split, rest, text, place, sink);
    } else if (const auto* replace = std::get_if<step::Replace>(&first)) {
        applySteps(rest, replaced(text, replace->from, replace->to), place, sink);
    } else if (const auto* prepend = std::get_if<step::Prepend>(&first)) {
        applySteps(rest, (appliesTo(*prepend, text, place) ? prepend->prefix : "") + std::string(text), place, sink);
    } else {
        applySteps(rest, composed(text), place, sink);
    }
}

}  // namespace dray
