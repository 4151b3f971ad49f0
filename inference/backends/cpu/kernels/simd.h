#pragma once

#include <cstddef>
#include <cstdint>

// Vectors of eight lanes. Operators come from the compiler; the few things that they cannot say are defined
// once per instruction set. DRAY_ISA names the set that is being compiled, and its namespace.

#define DRAY_INLINE [[gnu::always_inline]] inline
#define DRAY_PRAGMA(words) _Pragma(#words)
#define DRAY_UNROLL DRAY_PRAGMA(GCC unroll 16)
// For long loops, whose unrolling is worth its build time only where speed counts.
#if defined(DRAY_ISA_AVX2) && !defined(__SANITIZE_ADDRESS__)
#define DRAY_UNROLL_HOT(times) DRAY_PRAGMA(GCC unroll times)
#else
#define DRAY_UNROLL_HOT(times) DRAY_PRAGMA(GCC unroll 1)
#endif

namespace dray::cpu::DRAY_ISA {

constexpr int kLanes = 8;
using Floats = float __attribute__((vector_size(32)));
using Ints = int32_t __attribute__((vector_size(32)));
using Words = uint32_t __attribute__((vector_size(32)));  // often four bytes each
using Shorts = int16_t __attribute__((vector_size(32)));

// Sixteen bytes to look up, twice over.
struct ByteTable {
    uint8_t bytes[32];
};

template <typename T>
DRAY_INLINE T load(const void* from) {
    T value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

template <typename T>
DRAY_INLINE void store(void* to, T value) {
    __builtin_memcpy(to, &value, sizeof value);
}

template <typename To, typename From>
DRAY_INLINE To as(From value) {
    return __builtin_bit_cast(To, value);
}

// Both give `a` if either is NaN.
template <typename T>
DRAY_INLINE T min(T a, T b) {
    return b < a ? b : a;
}
template <typename T>
DRAY_INLINE T max(T a, T b) {
    return b > a ? b : a;
}

DRAY_INLINE Floats splat(float x) { return Floats{x, x, x, x, x, x, x, x}; }
DRAY_INLINE Words splat(uint32_t x) { return Words{x, x, x, x, x, x, x, x}; }
DRAY_INLINE Floats toFloats(Ints x) { return __builtin_convertvector(x, Floats); }
DRAY_INLINE Floats toFloats(Words small) { return toFloats(as<Ints>(small)); }

// For the ragged ends of rows. Missing lanes are zeros.
DRAY_INLINE Floats loadFirst(const float* from, int count) {
    if (count >= kLanes) return load<Floats>(from);
    Floats value = {};
    for (int i = 0; i < count; ++i) value[i] = from[i];
    return value;
}

DRAY_INLINE void storeFirst(float* to, Floats value, int count) {
    if (count >= kLanes) return store(to, value);
    for (int i = 0; i < count; ++i) to[i] = value[i];
}

// Combines all the lanes, and leaves the result in each.
template <typename Vector, typename Combine>
DRAY_INLINE Vector acrossLanes(Vector x, Combine combine) {
    x = combine(x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
    x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
    return combine(x, __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6));
}

template <typename Vector>
DRAY_INLINE auto sumOf(Vector x) {
    return acrossLanes(x, [](Vector a, Vector b) { return a + b; })[0];
}

template <typename Vector>
DRAY_INLINE auto largestOf(Vector x) {
    return acrossLanes(x, [](Vector a, Vector b) { return max(a, b); })[0];
}

}  // namespace dray::cpu::DRAY_ISA

#ifdef DRAY_ISA_AVX2
#include "inference/backends/cpu/kernels/simd_avx2.h"
#else
#include "inference/backends/cpu/kernels/simd_portable.h"
#endif
