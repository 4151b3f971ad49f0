#include "inference/text/sampler.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "inference/core/error.h"

namespace dray {
namespace {

constexpr float kLargest = std::numeric_limits<float>::max();
constexpr size_t kBlock = 32;
// All that lie lower weigh less together than the smallest step of the random number.
constexpr float kLowestExponent = -50;

constexpr auto kLikelier = [](const Sampler::Candidate& one, const Sampler::Candidate& other) {
    return one.logit != other.logit ? one.logit > other.logit : one.token < other.token;
};

// Whether all are finite and none is above `bar`. It has no branches, so that it is vectorised.
bool canSkip(std::span<const float, kBlock> logits, float bar) {
    int skips = -1;
    for (size_t at = 0; at < kBlock; ++at) skips &= -int(logits[at] <= bar) & -int(logits[at] >= -kLargest);
    return skips != 0;
}

// The sum of exp((logit - best) * sharpness), to six digits, four logits at a time.
float weightOf(std::span<const float, kBlock> logits, float best, float sharpness) {
    using Floats = float __attribute__((vector_size(16)));
    using Words = uint32_t __attribute__((vector_size(16)));
    constexpr float kRounder = 0x1.8p23F;  // adding it leaves the nearest integer in the lowest bits
    constexpr std::array kSeries{9.6181e-3F, 5.55033e-2F, 0.2402265F, 0.6931472F, 1.0F};
    Floats sums = {};
    for (size_t at = 0; at < kBlock; at += 4) {
        const Floats exponent = (Floats{logits[at], logits[at + 1], logits[at + 2], logits[at + 3]} - best) * sharpness;
        const Floats twos = (exponent > kLowestExponent ? exponent : kLowestExponent) * 1.44269504F;
        const Floats whole = twos + kRounder;
        const Floats rest = twos - (whole - kRounder);
        Floats power = rest * 1.5353e-4F + 1.33989e-3F;
#pragma GCC unroll 5
        for (const float coefficient : kSeries) power = power * rest + coefficient;
        sums += std::bit_cast<Floats>(std::bit_cast<Words>(power) + (std::bit_cast<Words>(whole) << 23));
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

// The one on which `left` runs out, which then holds what remains of it.
size_t indexAt(const auto& things, auto weigh, double& left) {
    size_t chosen = 0;
    for (; chosen + 1 < things.size() && left >= weigh(things[chosen]); ++chosen) left -= weigh(things[chosen]);
    return chosen;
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

// The three functions that weigh return the total.
double Sampler::weighBest() {
    const double best = candidates_.front().logit;
    double total = 0;
    for (Candidate& candidate : candidates_) {
        candidate.weight = std::exp((candidate.logit - best) / *settings_.temperature);
        total += candidate.weight;
    }
    return total;
}

double Sampler::weighBlocks(std::span<const float> logits, float best) {
    const float sharpness = std::min(1 / *settings_.temperature, kLargest);
    blockWeights_.clear();
    for (; logits.size() >= kBlock; logits = logits.subspan(kBlock))
        blockWeights_.push_back(weightOf(logits.first<kBlock>(), best, sharpness));
    if (!logits.empty()) blockWeights_.push_back(0);
    for (const float logit : logits) blockWeights_.back() += std::exp((logit - best) * sharpness);
    return std::accumulate(blockWeights_.begin(), blockWeights_.end(), 0.0);
}

// Adds those of a block that weigh at least exp(lowest), and returns their weight.
double Sampler::addFromBlock(std::span<const float> logits, size_t block, double best, double lowest) {
    double total = 0;
    for (size_t at = block * kBlock; at < std::min((block + 1) * kBlock, logits.size()); ++at) {
        const double exponent = (logits[at] - best) / *settings_.temperature;
        if (exponent < lowest) continue;
        candidates_.push_back({static_cast<Token>(at), logits[at], std::exp(exponent)});
        total += candidates_.back().weight;
    }
    return total;
}

// Lowers a bar until what lies above it has the top-p mass, so that few are weighed one by one, and sorted.
double Sampler::weighAll(std::span<const float> logits) {
    const float best = candidates_.front().logit;
    const double total = weighBlocks(logits, best);
    const double floor = std::max<double>(kLowestExponent, std::log(double(*settings_.minP)));
    for (double bar = settings_.topP < 1 ? -6 : floor;; bar -= 3) {
        const double lowest = std::max(bar, floor);
        const double lightest = 0.99 * std::exp(lowest);
        double mass = 0;
        candidates_.clear();
        for (size_t block = 0; block < blockWeights_.size(); ++block) {
            if (blockWeights_[block] >= lightest) mass += addFromBlock(logits, block, best, lowest);
        }
        if (bar <= floor || mass >= total * *settings_.topP) break;
    }
    if (settings_.topP < 1) std::ranges::sort(candidates_, kLikelier);
    return total;
}

void Sampler::keepMass(double mass) {
    size_t count = 1;
    for (double sum = candidates_[0].weight; count < candidates_.size() && sum < mass; ++count) {
        sum += candidates_[count].weight;
    }
    candidates_.resize(count);
}

std::span<const float> Sampler::begin(std::span<const float> logits) {
    if (logits.empty()) fail(Fault::Numerical, "The model gave no logits.");
    logits = penalize(logits);
    selectBest(logits, settings_.temperature == 0 ? 1 : std::max(1, *settings_.topK));
    return logits;
}

std::span<const Sampler::Candidate> Sampler::candidates(std::span<const float> logits) {
    logits = begin(logits);
    if (settings_.temperature == 0) return candidates_;
    const double total = settings_.topK > 0 ? weighBest() : weighAll(logits);
    if (settings_.topP < 1) keepMass(total * *settings_.topP);
    std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.weight < *settings_.minP; });
    return candidates_;
}

Token Sampler::draw(std::span<const float> logits) {
    const auto share = [&] { return double(random_() >> 11) * 0x1p-53; };
    double left = 0;
    if (settings_.temperature > 0 && settings_.topK == 0 && settings_.topP == 1 && settings_.minP == 0) {
        // Nothing is cut off, so the draw picks a block first.
        logits = begin(logits);
        const float best = candidates_.front().logit;
        left = weighBlocks(logits, best) * share();
        const size_t block = indexAt(blockWeights_, std::identity(), left);
        if (addFromBlock(logits, block, best, kLowestExponent) > 0) candidates_.erase(candidates_.begin());
    } else {
        for (const Candidate& choice : candidates(logits)) left += choice.weight;
        left *= share();
    }
    return candidates_[indexAt(candidates_, std::mem_fn(&Candidate::weight), left)].token;
}

Token Sampler::keep(Token token) {
    remember({token, true});
    return token;
}

}  // namespace dray
