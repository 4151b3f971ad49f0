#pragma once

#include <span>
#include <string>
#include <vector>

#include "inference/core/token.h"

namespace dray {

class Vocabulary;

// How likely the model found a token, before any sampling setting.
struct TokenOdds {
    struct Entry {
        std::string bytes;
        double logProbability;
    };

    Entry chosen;
    std::vector<Entry> likeliest;
};

TokenOdds oddsOf(Token chosen, std::span<const float> logits, int alternatives, const Vocabulary& vocabulary);

}  // namespace dray
