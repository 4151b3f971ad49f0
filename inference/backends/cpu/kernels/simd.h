#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

// Vectors of eight lanes, or sixteen. Operators come from the compiler; the few things that they cannot say are
// defined once per instruction set. DRAY_ISA names the set that is being compiled, and its namespace.

#define DRAY_INLINE [[gnu::always_inline]] inline
#define DRAY_INLINE_LAMBDA __attribute__((always_inline))
#define DRAY_PRAGMA(words) _Pragma(#words)
#define DRAY_UNROLL DRAY_PRAGMA(GCC unroll 16)
// For long loops, whose unrolling is worth its build time only where speed counts.
#ifdef DRAY_HOT
#define DRAY_UNROLL_HOT(times) DRAY_PRAGMA(GCC unroll times)
#else
#define DRAY_UNROLL_HOT(times) DRAY_PRAGMA(GCC unroll 1)
#endif

namespace dray::cpu::DRAY_ISA {

#ifdef DRAY_AVX512
constexpr int kLanes = 16;
constexpr int kRegisters = 32;
#else
constexpr int kLanes = 8;
constexpr int kRegisters = 16;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Words = uint32_t __attribute__((vector_size(4 * kLanes)));  // often four bytes each
using Shorts = int16_t __attribute__((vector_size(4 * kLanes)));
// Narrow values in memory, one for each lane.
using LaneShorts = uint16_t __attribute__((vector_size(2 * kLanes)));
using LaneBytes = int8_t __attribute__((vector_size(kLanes)));

// Sixteen bytes to look up, repeated to fill a vector.
struct ByteTable {
    uint8_t bytes[4 * kLanes];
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

using EachLane = std::make_integer_sequence<int, kLanes>;

template <int... kLane>
constexpr Ints indicesOf(std::integer_sequence<int, kLane...> /*lanes*/) {
    return Ints{kLane...};
}
constexpr Ints kLaneIndex = indicesOf(EachLane());

template <typename Pick, typename Vector, int... kLane>
DRAY_INLINE Vector shuffled(Vector a, Vector b, std::integer_sequence<int, kLane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, Pick()(kLane)...);
}

// Lane i is lane pick(i) of `a` followed by `b`.
template <typename Pick, typename Vector>
DRAY_INLINE Vector shuffled(Vector a, Vector b, Pick /*pick*/) {
    return shuffled<Pick>(a, b, EachLane());
}

DRAY_INLINE Floats splat(float x) { return x - Floats{}; }
DRAY_INLINE Words splat(uint32_t x) { return x - Words{}; }
DRAY_INLINE Floats toFloats(Ints x) { return __builtin_convertvector(x, Floats); }
DRAY_INLINE Floats toFloats(Words small) { return toFloats(as<Ints>(small)); }

// Combines the lanes that lie multiples of kApart from each other, and leaves the result in each of them.
template <int kApart = 1, typename Vector, typename Combine>
DRAY_INLINE Vector acrossLanes(Vector x, Combine combine) {
    if constexpr (kApart < kLanes) {
        x = acrossLanes<2 * kApart>(x, combine);
        x = combine(x, shuffled(x, x, [](int lane) { return lane ^ kApart; }));
    }
    return x;
}

template <int kApart = 1, typename Vector>
DRAY_INLINE Vector sumAcross(Vector x) {
    return acrossLanes<kApart>(x, [](Vector a, Vector b) DRAY_INLINE_LAMBDA { return a + b; });
}

template <int kApart = 1, typename Vector>
DRAY_INLINE Vector largestAcross(Vector x) {
    return acrossLanes<kApart>(x, [](Vector a, Vector b) DRAY_INLINE_LAMBDA { return max(a, b); });
}

DRAY_INLINE auto sumOf(auto x) { return sumAcross(x)[0]; }
DRAY_INLINE auto largestOf(auto x) { return largestAcross(x)[0]; }

}  // namespace dray::cpu::DRAY_ISA

#if defined(DRAY_AVX512)
#include "inference/backends/cpu/kernels/simd_avx512.h"
#elif defined(DRAY_AVX2)
#include "inference/backends/cpu/kernels/simd_avx2.h"
#else
#include "inference/backends/cpu/kernels/simd_portable.h"
#endif

namespace dray::cpu::DRAY_ISA {

DRAY_INLINE Floats loadHalves(const void* from) { return fromHalves(load<LaneShorts>(from)); }

// For the ragged ends of rows. Missing lanes are zeros.
DRAY_INLINE Floats loadFirst(const float* from, int count) {
    return count >= kLanes ? load<Floats>(from) : loadPart(from, count);
}

DRAY_INLINE void storeFirst(float* to, Floats value, int count) {
    count >= kLanes ? store(to, value) : storePart(to, value, count);
}

}  // namespace dray::cpu::DRAY_ISA
