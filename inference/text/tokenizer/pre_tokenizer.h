#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "inference/text/tokenizer/pattern.h"

// What happens to text before merging: steps that rewrite it, and steps that cut it into pieces.
namespace dray::step {

struct Compose {};  // NFC

struct Replace {
    std::string from;
    std::string to;
};

struct Prepend {
    std::string prefix;
    bool unlessPresent = false;
    bool onlyAtStart = false;  // of the whole text, and not after each special token
};

struct Split {
    // What becomes of a match.
    enum class Behavior { Isolated, Removed, MergedWithPrevious, MergedWithNext, Contiguous };
    Pattern pattern;
    Behavior behavior = Behavior::Isolated;
    bool inverted = false;
};

}  // namespace dray::step

namespace dray {

using Step = std::variant<step::Compose, step::Replace, step::Prepend, step::Split>;

// Where a piece begins.
enum class TextPlace {
    Start,
    Inside,
    AfterBadBytes,  // the text goes on, so nothing is prepended
};

using PieceSink = std::function<void(std::string_view piece, TextPlace place)>;

// Applies each step to all the pieces that the one before left. `text` is valid UTF-8. No piece is empty.
void applySteps(std::span<const Step> steps, std::string_view text, TextPlace place, const PieceSink& sink);

}  // namespace dray
