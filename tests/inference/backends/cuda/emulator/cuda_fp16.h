#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's

#include <cmath>

#include "inference/quant/half.h"

struct __half {
    uint16_t bits;
};

inline __half __ushort_as_half(uint16_t bits) { return {bits}; }
inline uint16_t __half_as_ushort(__half x) { return x.bits; }
inline float __half2float(__half x) { return dray::halfToFloat(x.bits); }
// Unlike Dray's own, it overflows.
inline __half __float2half_rn(float x) { return {uint16_t(dray::floatToHalf(x) + (std::abs(x) >= 65520 ? 1 : 0))}; }

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
