#pragma once

#include "inference/backends/cpu/kernels/parts.h"

// The common form into which every integer format unpacks. A lane is a row of the matrix, so an unpacker
// reads like code for one row, and no sum ever crosses lanes.
namespace dray::cpu::DRAY_ISA {

// 32 weights of each of a band's rows: scale * subscale * code + offset.
struct WeightGroup {
    Words codes[8];  // four consecutive ones, a byte each
    Floats scale;
    Floats secondScale;
    Shorts subscales[2];  // for each half, in both shorts of the lane
    Floats offsets[2];
};

// Whether each 16 weights have an offset of their own, and how their scales differ.
enum class Halves { Alike, Subscales, Scales };

// What a format uses of a WeightGroup.
struct Coding {
    // The largest code, if they are unsigned; 0 if they are signed bytes. Signed codes have no offsets.
    int largest;
    Halves halves = Halves::Alike;
};

// The `count` bits from bit `first` of every byte, moved to bit `to`.
DRAY_INLINE Words bitsOf(Words bytes, int first, int count, int to = 0) {
    const Words moved = first >= to ? bytes >> (first - to) : bytes << (to - first);
    return moved & (((1U << count) - 1) << to) * 0x01010101U;
}

// The `count` bits from bit `first` of every lane, moved to bit `to`.
DRAY_INLINE Words field(Words x, int first, int count, int to = 0) {
    const Words moved = first >= to ? x >> (first - to) : x << (to - first);
    return first + count == 32 && to == 0 ? moved : moved & ((1U << count) - 1) << to;
}

DRAY_INLINE Words byteFourTimes(Words x, int index) { return pickBytes(x, index * 0x01010101U); }
DRAY_INLINE Words byteAt(Words x, int index) {
    return index == 0 || index == 3 ? field(x, 8 * index, 8) : pickBytes(x, 0x80808000U + index);
}
DRAY_INLINE Floats byteOf(Words x, int index) { return toFloats(byteAt(x, index)); }
DRAY_INLINE Shorts signedByteTwice(Words x, int index) { return as<Shorts>(byteFourTimes(x, index)) >> 8; }
DRAY_INLINE Floats toFloats(Shorts twice) { return toFloats(as<Ints>(twice) >> 16); }

DRAY_INLINE Words fourCodes(const ActivationGroup& x, int i) { return splat(load<uint32_t>(x.codes + 4 * i)); }

#ifdef DRAY_VNNI

// The sum of the codes' products over kWords words from `first` on. Signed codes are raised by 128.
template <int kLargest, int kWords>
DRAY_INLINE Ints dot(const WeightGroup& weights, const ActivationGroup& x, int first) {
    Ints total = {};
    DRAY_UNROLL
    for (int i = first; i < first + kWords; ++i)
        total = addProducts(total, weights.codes[i] ^ (kLargest == 0 ? 0x80808080U : 0U), fourCodes(x, i));
    return total;
}

// Each row's group times one token's, before the token's scale and with no offsets.
template <Coding kCoding>
DRAY_INLINE Floats scaledDot(const WeightGroup& weights, const ActivationGroup& x) {
    constexpr int kLargest = kCoding.largest;
    if constexpr (kCoding.halves == Halves::Alike) return toFloats(dot<kLargest, 8>(weights, x, 0)) * weights.scale;
    const auto scaleOf = [&](int half) DRAY_INLINE_LAMBDA {
        if constexpr (kCoding.halves == Halves::Scales) return half == 0 ? weights.scale : weights.secondScale;
        return weights.scale * toFloats(weights.subscales[half]);
    };
    return multiplyAdd(toFloats(dot<kLargest, 4>(weights, x, 0)), scaleOf(0),
                       toFloats(dot<kLargest, 4>(weights, x, 4)) * scaleOf(1));
}

#else

// The sum of the codes' products over kWords words from `first` on, times `factor`.
template <int kLargest, int kWords>
DRAY_INLINE Ints dot(const WeightGroup& weights, const ActivationGroup& x, int first, Shorts factor = Shorts{} + 1) {
    // Products are summed in 16 bits for as long as they are sure to fit.
    constexpr int kRun = kLargest == 0 || kLargest > 64 ? 1 : kLargest > 32 ? 2 : kLargest > 16 ? 4 : kWords;
    Ints total = {};
    Shorts run = {};
    DRAY_UNROLL
    for (int i = 0; i < kWords; ++i) {
        const Words codes = weights.codes[first + i];
        const Words four = fourCodes(x, first + i);
        const Shorts products = kLargest == 0 ? multiplyBytes(withSignsOf(codes, codes), withSignsOf(four, codes))
                                              : multiplyBytes(codes, four);
        run = i % kRun == 0 ? products : run + products;
        pin(run);
        if ((i + 1) % kRun != 0) continue;
        total += multiplyShorts(run, factor);
        pin(total);
    }
    return total;
}

template <Coding kCoding>
DRAY_INLINE Floats scaledDot(const WeightGroup& weights, const ActivationGroup& x) {
    constexpr int kLargest = kCoding.largest;
    if constexpr (kCoding.halves == Halves::Alike) {
        return toFloats(dot<kLargest, 8>(weights, x, 0)) * weights.scale;
    } else if constexpr (kCoding.halves == Halves::Subscales) {
        const Ints first = dot<kLargest, 4>(weights, x, 0, weights.subscales[0]);
        return toFloats(first + dot<kLargest, 4>(weights, x, 4, weights.subscales[1])) * weights.scale;
    } else {
        const Floats first = toFloats(dot<kLargest, 4>(weights, x, 0)) * weights.scale;
        return multiplyAdd(toFloats(dot<kLargest, 4>(weights, x, 4)), weights.secondScale, first);
    }
}

#endif

// The dot product of each row's group with one token's, added to `sum`.
template <Coding kCoding>
DRAY_INLINE Floats accumulate(const WeightGroup& weights, const ActivationGroup& x, Floats sum) {
    if constexpr (kCoding.largest == 0) {
#ifdef DRAY_VNNI
        sum = multiplyAdd(weights.scale * -128.0F, splat(x.sum), sum);
#endif
    } else if constexpr (kCoding.halves == Halves::Alike) {
        sum = multiplyAdd(weights.offsets[0], splat(x.sum), sum);
    } else {
        sum = multiplyAdd(weights.offsets[0], splat(x.halfSums[0]), sum);
        sum = multiplyAdd(weights.offsets[1], splat(x.halfSums[1]), sum);
    }
    return multiplyAdd(scaledDot<kCoding>(weights, x), splat(x.scale), sum);
}

}  // namespace dray::cpu::DRAY_ISA
