// One token's step of a convolution, and of the delta rule.

#include "inference/backends/cpu/kernels/parts.h"

namespace dray::cpu::DRAY_ISA {
namespace {

float inverseLength(const float* x, int count, float epsilon) {
    Floats squares = {};
    for (int at = 0; at < count; at += kLanes) {
        const Floats values = loadFirst(x + at, count - at);
        squares = multiplyAdd(values, values, squares);
    }
    return 1 / __builtin_sqrtf(sumOf(squares) + epsilon);
}

// A state's columns are independent. This takes `count` from `first` on, which fill all but the last of its vectors.
template <int kVectors>
DRAY_INLINE void stepColumns(const DeltaStep& step, int first, int count, float keyScale, float queryScale) {
    constexpr float kNegligible = 1e-30F;  // a state that only fades would sink into slow subnormal numbers
    Floats change[kVectors] = {};
    const float* from = step.state + first;
    for (int row = 0; row < step.keyWidth; ++row, from += step.valueWidth) {
        DRAY_UNROLL
        for (int i = 0; i < kVectors; ++i)
            change[i] = multiplyAdd(splat(step.key[row]), loadFirst(from + i * kLanes, count - i * kLanes), change[i]);
    }
    DRAY_UNROLL
    for (int i = 0; i < kVectors; ++i) {
        const Floats value = loadFirst(step.value + first + i * kLanes, count - i * kLanes);
        change[i] = (value - change[i] * (step.kept * keyScale)) * (step.strength * keyScale) + kNegligible;
    }
    Floats sums[kVectors] = {};
    const Floats kept = splat(step.kept < kNegligible ? 0 : step.kept);
    float* cells = step.state + first;
    for (int row = 0; row < step.keyWidth; ++row, cells += step.valueWidth) {
        const Floats key = splat(step.key[row]);
        const Floats query = splat(step.query[row]);
        DRAY_UNROLL
        for (int i = 0; i < kVectors; ++i) {
            const Floats cell = multiplyAdd(key, change[i], kept * loadFirst(cells + i * kLanes, count - i * kLanes));
            storeFirst(cells + i * kLanes, cell, count - i * kLanes);
            sums[i] = multiplyAdd(query, cell, sums[i]);
        }
    }
    DRAY_UNROLL
    for (int i = 0; i < kVectors; ++i)
        storeFirst(step.out + first + i * kLanes, sums[i] * queryScale, count - i * kLanes);
}

}  // namespace

void convolve(const float* const* inputs, int taps, const float* weights, int64_t stride, int count, float* out) {
    for (int at = 0; at < count; at += kLanes) {
        Floats sum = {};
        for (int tap = 0; tap < taps; ++tap)
            sum = multiplyAdd(loadFirst(inputs[tap] + at, count - at),
                              loadFirst(weights + tap * stride + at, count - at), sum);
        storeFirst(out + at, sum / (1.0F + exponential(-sum)), count - at);
    }
}

void deltaStep(const DeltaStep& given) {
    constexpr int kWide = 4 * kLanes;
    const DeltaStep step = given;  // so that no store can change it
    const float keyScale = inverseLength(step.key, step.keyWidth, step.epsilon);
    const float queryScale =
        inverseLength(step.query, step.keyWidth, step.epsilon) / __builtin_sqrtf(static_cast<float>(step.keyWidth));
    int at = 0;
    for (; at + kWide <= step.valueWidth; at += kWide) stepColumns<4>(step, at, kWide, keyScale, queryScale);
    for (; at < step.valueWidth; at += kLanes) stepColumns<1>(step, at, step.valueWidth - at, keyScale, queryScale);
}

}  // namespace dray::cpu::DRAY_ISA
