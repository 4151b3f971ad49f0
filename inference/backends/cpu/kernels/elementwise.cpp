// The kernels that work on one row, and the table of them all.

#include "inference/backends/cpu/kernels/parts.h"

namespace dray::cpu::DRAY_ISA {
namespace {

template <typename Combine>
DRAY_INLINE void combineRows(const float* a, const float* b, int count, float* out, Combine combine) {
    for (int at = 0; at < count; at += kLanes) {
        storeFirst(out + at, combine(loadFirst(a + at, count - at), loadFirst(b + at, count - at)), count - at);
    }
}

void toHalves(const float* x, int count, std::byte* halves) {
    const Floats limit = splat(65504.0F);
    for (int at = 0; at < count; at += kLanes) {
        const Floats bounded = min(max(loadFirst(x + at, count - at), -limit), limit);
        if (count - at >= kLanes) {
            storeHalves(halves + 2 * at, bounded);
        } else {
            uint16_t rest[kLanes];
            storeHalves(rest, bounded);
            __builtin_memcpy(halves + 2 * at, rest, 2 * static_cast<size_t>(count - at));
        }
    }
}

// The sum of term(values) over a row.
template <typename Term>
DRAY_INLINE float sumOverRow(const float* x, int count, Term term) {
    Floats sums = {};
    int at = 0;
    for (; at + kLanes <= count; at += kLanes) sums += term(load<Floats>(x + at));
    if (at < count) sums += kLaneIndex < count - at ? term(loadFirst(x + at, count - at)) : Floats{};
    return sumOf(sums);
}

void normalise(const float* x, const float* weight, int count, float epsilon, bool centres, float* out) {
    const auto length = static_cast<float>(count);
    const float mean = centres ? sumOverRow(x, count, [](Floats values) { return values; }) / length : 0;
    const float squares = sumOverRow(x, count, [=](Floats values) { return (values - mean) * (values - mean); });
    const float inverse = 1 / __builtin_sqrtf(squares / length + epsilon);
    combineRows(x, weight, count, out,
                [=](Floats values, Floats weights) { return (values - mean) * inverse * weights; });
}

void add(const float* a, const float* b, int count, float* out) {
    combineRows(a, b, count, out, [](Floats x, Floats y) { return x + y; });
}

void scale(const float* x, float factor, float cap, int count, float* out) {
    combineRows(x, x, count, out, [=](Floats values, Floats /*same*/) {
        return cap > 0 ? capped(values * factor, cap) : values * factor;
    });
}

void addScaled(const float* x, float factor, int count, float* sum) {
    combineRows(x, sum, count, sum,
                [=](Floats values, Floats sums) { return multiplyAdd(values, splat(factor), sums); });
}

void rotateAdjacent(const float* x, const float* angles, int pairs, float* out) {
    const auto twice = [](const float* from, int count) {
        const Floats values = loadFirst(from, count);
        return shuffled(values, values, [](int lane) { return lane / 2; });
    };
    for (int pair = 0; pair < pairs; pair += kLanes / 2) {
        const int left = pairs - pair;
        const Floats values = loadFirst(x + 2 * pair, 2 * left);
        const Floats partners = shuffled(-values, values, [](int lane) { return (lane ^ 1) + lane % 2 * kLanes; });
        storeFirst(out + 2 * pair,
                   multiplyAdd(partners, twice(angles + pairs + pair, left), values * twice(angles + pair, left)),
                   2 * left);
    }
}

void rotateHalves(const float* x, const float* angles, int pairs, float* out) {
    for (int pair = 0; pair < pairs; pair += kLanes) {
        const int left = pairs - pair;
        const Floats a = loadFirst(x + pair, left);
        const Floats b = loadFirst(x + pairs + pair, left);
        const Floats cosines = loadFirst(angles + pair, left);
        const Floats sines = loadFirst(angles + pairs + pair, left);
        storeFirst(out + pair, multiplyAdd(-b, sines, a * cosines), left);
        storeFirst(out + pairs + pair, multiplyAdd(a, sines, b * cosines), left);
    }
}

template <typename Function>
DRAY_INLINE void activateRow(const float* gate, const float* up, int count, float* out, Function function) {
    combineRows(gate, up != nullptr ? up : gate, count, out,
                [=](Floats g, Floats u) { return up != nullptr ? function(g) * u : function(g); });
}

void siluGlu(const float* gate, const float* up, int count, float* out) {
    activateRow(gate, up, count, out, [](Floats g) { return g / (1.0F + exponential(-g)); });
}

// By formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7 of erf.
void geluErfGlu(const float* gate, const float* up, int count, float* out) {
    activateRow(gate, up, count, out, [](Floats g) {
        const Floats z = max(g, -g) * 0.70710678F;
        const Floats t = 1.0F / multiplyAdd(z, splat(0.3275911F), splat(1.0F));
        constexpr float kCoefficients[] = {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F};
        Floats series = splat(1.061405429F);
        DRAY_UNROLL
        for (const float coefficient : kCoefficients) series = multiplyAdd(series, t, splat(coefficient));
        const Floats tail = 0.5F * series * t * exponential(-z * z);
        return g * (g < 0.0F ? tail : 1.0F - tail);
    });
}

// (1 + tanh(y)) / 2 is the logistic function of 2y.
void geluTanhGlu(const float* gate, const float* up, int count, float* out) {
    activateRow(gate, up, count, out, [](Floats g) {
        return g / (1.0F + exponential(g * -1.59576912F * multiplyAdd(g * g, splat(0.044715F), splat(1.0F))));
    });
}

void sigmoidGlu(const float* gate, const float* up, int count, float* out) {
    activateRow(gate, up, count, out, [](Floats g) { return 1.0F / (1.0F + exponential(-g)); });
}

void clampedSwishGlu(const float* gate, const float* up, int count, float* out) {
    combineRows(gate, up, count, out, [](Floats unbounded, Floats u) {
        const Floats limit = splat(7.0F);
        const Floats g = min(unbounded, limit);
        return g / (1.0F + exponential(g * -1.702F)) * (1.0F + min(max(u, -limit), limit));
    });
}

void adjust(const float* x, Spread factor, Spread bias, Spread least, Spread most, int count, float* out) {
    for (int at = 0; at < count; at += kLanes) {
        const auto lanesOf = [&](Spread spread) {
            return spread.step == 0 ? splat(*spread.values) : loadFirst(spread.values + at, count - at);
        };
        const Floats value = multiplyAdd(loadFirst(x + at, count - at), lanesOf(factor), lanesOf(bias));
        storeFirst(out + at, min(max(value, lanesOf(least)), lanesOf(most)), count - at);
    }
}

void quantise(const float* x, int count, ActivationGroup* groups, int stride) {
    constexpr int kVectors = kGroupValues / kLanes;
    for (const float* end = x + count; x < end; x += kGroupValues, groups += stride) {
        // Compared as integers, NaN is the largest magnitude, so it reaches the scale and is noticed.
        Ints magnitudes = {};
        DRAY_UNROLL
        for (int i = 0; i < kVectors; ++i) magnitudes = max(magnitudes, load<Ints>(x + i * kLanes) & 0x7FFFFFFF);
        const auto largest = as<float>(largestOf(magnitudes));
        const float inverse = largest > 0x1p-100F ? 127 / largest : 0;
        Ints codes[kVectors];
        Words sums = {};  // of both halves at once, 16 bits each
        DRAY_UNROLL
        for (int i = 0; i < kVectors; ++i) {
            codes[i] = rounded(load<Floats>(x + i * kLanes) * inverse);
            sums += as<Words>(codes[i]) << (i < kVectors / 2 ? 0 : 16);
        }
        storeBytes(groups->codes, codes);
        const uint32_t both = sumOf(sums);
        const auto first = static_cast<int16_t>(both);
        const auto second = static_cast<int16_t>((both - first) >> 16);
        groups->scale = largest * (1.0F / 127);
        groups->halfSums[0] = groups->scale * first;
        groups->halfSums[1] = groups->scale * second;
        groups->sum = groups->scale * static_cast<float>(first + second);
    }
}

}  // namespace

const Kernels kKernels = {
    integerKernelFor, floatKernelFor, quantise,     attend,  toHalves,   normalise,   add,        scale,
    addScaled,        rotateAdjacent, rotateHalves, siluGlu, geluErfGlu, geluTanhGlu, sigmoidGlu, clampedSwishGlu,
    adjust,           convolve,       deltaStep};

}  // namespace dray::cpu::DRAY_ISA
