#include "inference/backends/cpu/recurrence.h"

#include <array>
#include <cmath>

namespace dray::cpu {

// An item owns some channels, for all the tokens.
void runConvolution(const Workers& workers, const op::Convolve& convolve, const Step& step) {
    constexpr int kChannels = 1024;
    const Rows x = step.input();
    const Rows out = step.output();
    const Rows history = step.state(convolve.history);
    const int kept = step.cache(convolve.history).layout.heads;
    workers.forEach(divideUp(x.width, kChannels), [&](int64_t item, int /*thread*/) {
        const int first = static_cast<int>(item) * kChannels;
        const int count = std::min(kChannels, x.width - first);
        for (int row = 0; step.slot(0) == 0 && row < kept; ++row) std::fill_n(history[row] + first, count, 0.0F);
        const auto inputAt = [&](int row) { return (row < 0 ? history[kept + row] : x[row]) + first; };
        std::array<const float*, op::Convolve::kMostTaps> inputs{};
        for (int row = 0; row < step.rows(); ++row) {
            for (int tap = 0; tap <= kept; ++tap) inputs[tap] = inputAt(row - kept + tap);
            workers.kernels.convolve(inputs.data(), kept + 1, step.vector(convolve.taps) + first, x.width, count,
                                     out[row] + first);
        }
        for (int row = 0; row < kept; ++row)
            std::copy_n(inputAt(step.rows() - kept + row), count, history[row] + first);
    });
}

// An item owns a head's state, which stays in its core's cache for all the tokens.
void runDeltaRule(const Workers& workers, const op::DeltaRule& rule, const Step& step) {
    const Rows x = step.input(0);
    const Rows strengths = step.input(1);
    const Rows fadings = step.input(2);
    const Rows out = step.output();
    const Rows state = step.state(rule.state);
    const int heads = strengths.width;
    const int width = out.width / heads;
    const int keysWidth = rule.keyHeads * rule.keyWidth;
    workers.forEach(heads, [&](int64_t head, int /*thread*/) {
        if (step.slot(0) == 0) std::ranges::fill(state.span(head), 0.0F);
        const int keysAt = rule.keyHeadOf(static_cast<int>(head), heads) * rule.keyWidth;
        for (int row = 0; row < step.rows(); ++row) {
            const float time = fadings[row][head] + step.vector(rule.timeBias)[head];
            const float softplus = std::max(time, 0.0F) + std::log1p(std::exp(-std::abs(time)));
            workers.kernels.deltaStep({.state = state[head],
                                       .keyWidth = rule.keyWidth,
                                       .valueWidth = width,
                                       .query = x[row] + keysAt,
                                       .key = x[row] + keysWidth + keysAt,
                                       .value = x[row] + 2 * keysWidth + head * width,
                                       .epsilon = op::DeltaRule::kEpsilon,
                                       .kept = std::exp(step.vector(rule.rate)[head] * softplus),
                                       .strength = 1 / (1 + std::exp(-strengths[row][head])),
                                       .out = out[row] + head * width});
        }
    });
}

}  // namespace dray::cpu
