#pragma once

#include <span>

#include "inference/text/grammar/matcher.h"
#include "inference/text/text_model.h"

namespace dray {

// Writes the spellings of a vocabulary's control tokens as a Grammar has them.
class Markers {
public:
    explicit Markers(const Vocabulary& vocabulary);
    std::string operator()(std::string_view text) const;

private:
    const Vocabulary& vocabulary_;
    std::vector<Token> controls_;
};

// Which tokens keep a reply within a grammar.
class Constraint {
public:
    static constexpr float kForbidden = -1e9F;  // finite, as the sampler wants its logits

    Constraint(const TextModel& model, Matcher matcher) : model_(model), matcher_(std::move(matcher)) {}

    bool allows(Token token);
    // Throws Fault::BadRequest if no token is left.
    void forbidOthers(std::span<float> logits);
    void advance(Token token) { matcher_.advance(bytesOf(token)); }

private:
    // Empty for a token that can never come.
    std::string_view bytesOf(Token token);

    const TextModel& model_;
    Matcher matcher_;
    std::string bytes_;
};

}  // namespace dray
