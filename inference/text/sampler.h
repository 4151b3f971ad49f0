#pragma once

#include <deque>
#include <random>
#include <span>
#include <unordered_map>
#include <vector>

#include "inference/core/token.h"
#include "inference/text/sampling.h"

namespace dray {

// Chooses the tokens of one reply. The order is transformers': penalties, temperature, top-k, top-p, min-p.
class Sampler {
public:
    struct Candidate {
        Token token;
        float logit;
        double weight;  // its probability over that of the likeliest
    };

    // Dray's defaults stand in for unset settings. Throws Fault::BadRequest for one that is out of range.
    Sampler(const SamplingSettings& settings, std::span<const Token> prompt);

    // These throw Fault::Numerical if a logit is not finite.
    Token sample(std::span<const float> logits) { return keep(draw(logits)); }
    // The two halves of `sample`, for one who may turn a token down. Penalties count only those that are kept.
    Token draw(std::span<const float> logits);
    Token keep(Token token);
    // What `sample` would choose from.
    std::span<const Candidate> candidates(std::span<const float> logits);

private:
    struct Seen {
        Token token;
        bool inReply;
    };
    struct Counts {
        int all = 0;
        int inReply = 0;
    };

    void remember(Seen seen);
    std::span<const float> penalize(std::span<const float> logits);
    // Leaves the likeliest in candidates_, and returns the logits with their penalties.
    std::span<const float> begin(std::span<const float> logits);
    void selectBest(std::span<const float> logits, size_t count);
    double weighBest();
    double weighBlocks(std::span<const float> logits, float best);
    double addFromBlock(std::span<const float> logits, size_t block, double best, double lowest);
    double weighAll(std::span<const float> logits);
    void keepMass(double mass);

    SamplingSettings settings_;  // all set
    std::mt19937_64 random_;     // the standard fixes its output, unlike that of the distributions
    std::deque<Seen> window_;
    std::unordered_map<Token, Counts> counts_;
    std::vector<float> penalized_;
    std::vector<float> blockWeights_;
    std::vector<Candidate> candidates_;
};

}  // namespace dray
