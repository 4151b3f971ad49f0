#pragma once

#include <span>
#include <vector>

#include "inference/text/picture_prompt.h"
#include "inference/text/tokenizer/vocabulary.h"

namespace dray {

// The control tokens that a template puts nearest to a user's message, if it has such.
struct TurnMarks {
    Token before = kNoToken;
    Token after = kNoToken;
};

TurnMarks turnMarksOf(const Tokenizer& tokenizer, const Render& render);

// The counts of tokens, rising and short of all, at or soon after which a later prompt is likely to part from this one:
// the start of the last message, for an edit, and its end, for another reply and for the next turn.
std::vector<size_t> likelyPartings(std::span<const Token> prompt, const TurnMarks& marks);

}  // namespace dray
