#include "inference/text/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "inference/core/error.h"

namespace dray {
namespace {

constexpr float kLargest = std::numeric_limits<float>::max();
constexpr size_t kBlock = 32;

constexpr auto kLikelier = [](const Sampler::Candidate& one, const Sampler::Candidate& other) {
    return one.logit != other.logit ? one.logit > other.logit : one.token < other.token;
};

// Whether all are finite and none is above `bar`. It has no branches, so that it is vectorised.
bool canSkip(std::span<const float, kBlock> logits, float bar) {
    int skips = -1;
    for (size_t at = 0; at < kBlock; ++at) skips &= -int(logits[at] <= bar) & -int(logits[at] >= -kLargest);
    return skips != 0;
}

}  // namespace

Sampler::Sampler(const SamplingSettings& settings, std::span<const Token> prompt)
    : settings_(settings.over(kDefaultSampling)), random_(settings.seed ? *settings.seed : std::random_device()()) {
    settings_.check();
    for (const Token token : prompt) remember({token, false});
}

void Sampler::remember(Seen seen) {
    if (settings_.repeatPenalty == 1 && settings_.presencePenalty == 0 && settings_.frequencyPenalty == 0) return;
    const auto count = [this](Seen entry, int change) {
        Counts& counts = counts_[entry.token];
        counts.all += change;
        if (entry.inReply) counts.inReply += change;
        if (counts.all == 0) counts_.erase(entry.token);
    };
    count(seen, 1);
    if (settings_.penaltyWindow < 0) return;
    window_.push_back(seen);
    if (std::ssize(window_) <= settings_.penaltyWindow) return;
    count(window_.front(), -1);
    window_.pop_front();
}

std::span<const float> Sampler::penalize(std::span<const float> logits) {
    if (counts_.empty()) return logits;
    penalized_.assign(logits.begin(), logits.end());
    for (const auto& [token, counts] : counts_) {
        if (static_cast<size_t>(token) >= logits.size() || !std::isfinite(logits[token])) continue;
        float logit = logits[token];
        logit = logit < 0 ? logit * *settings_.repeatPenalty : logit / *settings_.repeatPenalty;
        if (counts.inReply > 0)
            logit -= *settings_.presencePenalty + *settings_.frequencyPenalty * float(counts.inReply);
        penalized_[token] = std::clamp(logit, -kLargest, kLargest);
    }
    return penalized_;
}

// One pass. The bar rises as better logits are found, so that nearly every block is skipped.
void Sampler::selectBest(std::span<const float> logits, size_t count) {
    const auto trim = [&] {
        std::ranges::nth_element(candidates_, candidates_.begin() + std::ptrdiff_t(count) - 1, kLikelier);
        candidates_.resize(count);
        return candidates_.back().logit;
    };
    candidates_.clear();
    float bar = -std::numeric_limits<float>::infinity();
    for (size_t start = 0; start < logits.size(); start += kBlock) {
        const size_t end = std::min(start + kBlock, logits.size());
        if (end - start == kBlock && canSkip(logits.subspan(start).first<kBlock>(), bar)) continue;
        for (size_t at = start; at < end; ++at) {
            if (!std::isfinite(logits[at])) {
                fail(Fault::Numerical,
                     "The model's output is not finite (logit {} is {}). Its file may be damaged: download it again.",
                     at, logits[at]);
            }
            if (logits[at] > bar) candidates_.push_back({static_cast<Token>(at), logits[at], 1});
        }
        if (candidates_.size() >= 2 * count) bar = trim();
    }
    if (candidates_.size() > count) trim();
    std::ranges::sort(candidates_, kLikelier);
}

// These two return the total weight.
double Sampler::weighBest() {
    const double best = candidates_.front().logit;
    double total = 0;
    for (Candidate& candidate : candidates_) {
        candidate.weight = std::exp((candidate.logit - best) / *settings_.temperature);
        total += candidate.weight;
    }
    return total;
}

double Sampler::weighAll(std::span<const float> logits) {
    const double best = candidates_.front().logit;
    const bool needsTotal = settings_.topP < 1;
    // All that lie lower weigh less together than the smallest step of the random number.
    const double lowest = std::max(-50.0, needsTotal ? -50.0 : std::log(double(*settings_.minP)));
    // Those under this weigh too little together to reach the top-p mass.
    const double lightest = (1.0 - *settings_.topP) / double(logits.size());
    candidates_.clear();
    double total = 0;
    for (size_t at = 0; at < logits.size(); ++at) {
        const double exponent = (logits[at] - best) / *settings_.temperature;
        if (exponent < lowest) continue;
        const double weight = std::exp(exponent);
        total += weight;
        if (weight >= lightest) candidates_.push_back({static_cast<Token>(at), logits[at], weight});
    }
    if (needsTotal) std::ranges::sort(candidates_, kLikelier);
    return total;
}

void Sampler::keepMass(double mass) {
    size_t count = 1;
    for (double sum = candidates_[0].weight; count < candidates_.size() && sum < mass; ++count) {
        sum += candidates_[count].weight;
    }
    candidates_.resize(count);
}

std::span<const Sampler::Candidate> Sampler::candidates(std::span<const float> logits) {
    if (logits.empty()) fail(Fault::Numerical, "The model gave no logits.");
    logits = penalize(logits);
    const bool greedy = settings_.temperature == 0;
    selectBest(logits, greedy ? 1 : std::max(1, *settings_.topK));
    if (greedy) return candidates_;
    const double total = settings_.topK > 0 ? weighBest() : weighAll(logits);
    if (settings_.topP < 1) keepMass(total * *settings_.topP);
    std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.weight < *settings_.minP; });
    return candidates_;
}

Token Sampler::sample(std::span<const float> logits) {
    const std::span<const Candidate> choices = candidates(logits);
    double total = 0;
    for (const Candidate& choice : choices) total += choice.weight;
    double left = double(random_() >> 11) * 0x1p-53 * total;
    size_t chosen = 0;
    for (; chosen + 1 < choices.size() && left >= choices[chosen].weight; ++chosen) left -= choices[chosen].weight;
    remember({choices[chosen].token, true});
    return choices[chosen].token;
}

}  // namespace dray
