#pragma once

#include "inference/text/grammar/constraint.h"
#include "inference/text/sampler.h"

namespace dray {

// A sampler, under a reply's biases and constraint.
class TokenChooser {
public:
    using Biases = std::vector<std::pair<Token, float>>;

    TokenChooser(Sampler sampler, Biases biases, std::optional<Constraint> constraint)
        : sampler_(std::move(sampler)), biases_(std::move(biases)), constraint_(std::move(constraint)) {}

    // Throws Fault::BadRequest for the bias of a token that there is not.
    Token choose(std::span<const float> logits);

private:
    Sampler sampler_;
    Biases biases_;
    std::optional<Constraint> constraint_;
    std::vector<float> changed_;
};

}  // namespace dray
