#pragma once

#include "inference/backends/cuda/kernels/threads.h"

// Functions of single numbers. None hides a NaN.
namespace dray::cuda {

constexpr float kLargestFloat = 3.4028234e38F;
constexpr float kNothingSeen = -1e30F;  // lower than any score, and finite, so that no difference of two is NaN

INLINE float heldBetween(float x, float least, float most) {
    const float raised = x < least ? least : x;
    return raised > most ? most : raised;
}

INLINE float capped(float x, float cap) { return cap > 0 ? cap * tanhf(x / cap) : x; }
INLINE float sigmoid(float x) { return 1 / (1 + expf(-x)); }

INLINE float activate(Activation activation, float x) {
    switch (activation) {
        case Activation::Silu: return x * sigmoid(x);
        case Activation::GeluErf: return x / 2 * erfcf(-0.7071067812F * x);
        case Activation::GeluTanh: return x * sigmoid(1.5957691216F * (x + 0.044715F * x * x * x));
        case Activation::Sigmoid: return sigmoid(x);
        case Activation::ClampedSwish: break;
    }
    const float held = x > 7 ? 7 : x;
    return held * sigmoid(1.702F * held);
}

INLINE float gated(Activation activation, float gate, float up) {
    return activate(activation, gate) * (activation == Activation::ClampedSwish ? 1 + heldBetween(up, -7, 7) : up);
}

// Compared as integers, NaN is the largest magnitude.
INLINE unsigned magnitudeOf(float x) { return __float_as_uint(x) & 0x7FFFFFFF; }

INLINE float fromHalf(unsigned bits) { return __half2float(__ushort_as_half(static_cast<uint16_t>(bits))); }
INLINE uint16_t toHalf(float x) { return __half_as_ushort(__float2half_rn(heldBetween(x, -65504, 65504))); }

// As Q8_0 is written on the processor: halves round away from zero, after a product that is rounded by itself.
INLINE int codeFor(float x, float scale) {
    const float scaled = __fmul_rn(x, scale > 0x1p-100F ? 1 / scale : 0);
    return static_cast<int>(fminf(fmaxf(scaled + copysignf(0.5F, scaled), -127), 127));
}

}  // namespace dray::cuda
