// Prints how long it takes to sample a token from 160,000 logits, with several settings.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "inference/text/sampler.h"

namespace {

using namespace dray;

// Probabilities that fall off as the rank to the power of -1.5, which is flatter than most of a real reply.
std::vector<float> shuffledLogits() {
    std::vector<float> logits(160'000);
    for (size_t rank = 0; rank < logits.size(); ++rank) logits[rank] = -1.5F * std::log(static_cast<float>(rank + 1));
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same case every time
    std::ranges::shuffle(logits, random);
    return logits;
}

void report(const char* name, const SamplingSettings& settings, const std::vector<float>& logits) {
    Sampler sampler(settings, {});
    std::vector<double> times(501);
    for (double& time : times) {
        const auto start = std::chrono::steady_clock::now();
        sampler.sample(logits);
        time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    std::ranges::sort(times);
    fmt::print("| {} | {:.2f} ms |\n", name, times[times.size() / 2]);
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
    const std::vector<float> logits = shuffledLogits();
    report("greedy", {.temperature = 0}, logits);
    report("the defaults", {}, logits);
    report("the defaults and a repeat penalty", {.repeatPenalty = 1.1F}, logits);
    report("top-p alone", {.topK = 0}, logits);
    report("min-p alone", {.topK = 0, .topP = 1, .minP = 0.05F}, logits);
    report("nothing cut off", {.temperature = 1, .topK = 0, .topP = 1}, logits);
}
