#pragma once

#include "inference/quant/half.h"

// The primitives that an instruction set has to supply, for any processor.
namespace dray::cpu::portable {

using UnsignedShorts = uint16_t __attribute__((vector_size(32)));

DRAY_INLINE Floats multiplyAdd(Floats a, Floats b, Floats sum) { return a * b + sum; }

// To the nearest integer, for magnitudes under 2^22.
DRAY_INLINE Ints rounded(Floats x) {
    const Floats shifter = splat(0x1.8p23F);
    return as<Ints>(as<Words>(x + shifter) - as<Words>(shifter));
}

// One field of a tile's eight rows. With sixteen lanes, that of the next tile follows.
template <typename Vector>
DRAY_INLINE Vector loadTiles(const std::byte* from, int64_t /*tileBytes*/) {
    return load<Vector>(from);
}

// Both touch fewer floats than there are lanes, and perhaps none.
inline Floats loadPart(const float* from, int count) {
    Floats x = {};
    for (int i = 0; i < count; ++i) x[i] = from[i];
    return x;
}

inline void storePart(float* to, const Floats& x, int count) {
    for (int i = 0; i < count; ++i) to[i] = x[i];
}

DRAY_INLINE Words widened(LaneShorts x) { return __builtin_convertvector(x, Words); }
DRAY_INLINE Ints widened(LaneBytes x) { return __builtin_convertvector(x, Ints); }

DRAY_INLINE Floats fromHalves(Words halves) {
    const Words fields = (halves & 0x7FFF) << 13;
    const Words notFinite = as<Words>(as<Ints>(0x0F7FFFFF - fields) >> 31) & 0x7F800000;
    return as<Floats>(as<Words>(as<Floats>(fields) * 0x1p112F) | notFinite | (halves & 0x8000) << 16);
}

DRAY_INLINE Floats fromHalves(LaneShorts halves) { return fromHalves(widened(halves)); }

// Gives 1/256 of their values. The pattern that stands for NaN is read as a number.
DRAY_INLINE Floats fromE4m3(LaneBytes x) { return fromHalves(as<Words>(widened(x)) << 7 & 0xBF80); }

inline void storeHalves(void* to, const Floats& x) {
    for (int i = 0; i < kLanes; ++i) store(static_cast<std::byte*>(to) + 2 * i, floatToHalf(x[i]));
}

// Narrows 32 small integers, in order.
inline void storeBytes(int8_t* to, const Ints (&x)[4]) {
    for (int i = 0; i < 4 * kLanes; ++i) to[i] = static_cast<int8_t>(x[i / kLanes][i % kLanes]);
}

// These two multiply element by element, and add neighbouring products. The sums must fit.
DRAY_INLINE Shorts multiplyBytes(Words unsignedBytes, Words signedBytes) {
    const auto a = as<UnsignedShorts>(unsignedBytes);
    const auto b = as<UnsignedShorts>(signedBytes);
    return as<Shorts>(a & 255) * (as<Shorts>(b << 8) >> 8) + as<Shorts>(a >> 8) * (as<Shorts>(b) >> 8);
}

DRAY_INLINE Ints multiplyShorts(Shorts a, Shorts b) {
    const auto low = [](const Shorts& x) { return as<Ints>(as<Words>(x) << 16) >> 16; };
    return low(a) * low(b) + (as<Ints>(a) >> 16) * (as<Ints>(b) >> 16);
}

// Negates the bytes whose counterparts in `signs` are negative. Where that is zero, the result is of no use.
DRAY_INLINE Words withSignsOf(Words bytes, Words signs) {
    const Words negative = signs >> 7 & 0x01010101;
    const Words flipped = bytes ^ ((negative << 8) - negative);
    return ((flipped & 0x7F7F7F7F) + negative) ^ (flipped & 0x80808080);
}

// Each byte of `picks` names one of a lane's four bytes, or is 0x80 for a zero.
DRAY_INLINE Words pickBytes(Words x, uint32_t picks) {
    Words picked = {};
    DRAY_UNROLL
    for (int shift = 0; shift < 32; shift += 8) {
        if (const uint32_t pick = picks >> shift & 255; pick < 4) picked |= (x >> 8 * pick & 255) << shift;
    }
    return picked;
}

// Each byte, which is below 16, becomes the table's entry.
inline Words lookUp(const ByteTable& table, const Words& nibbles) {
    auto result = as<ByteTable>(nibbles);
    for (uint8_t& byte : result.bytes) byte = table.bytes[byte];
    return as<Words>(result);
}

// Lane i is the entry that indices[2i] names. No set uses its gather instruction, which is slower than plain loads on
// Zen, on efficiency cores, and on Intel's processors with the microcode against Downfall.
inline Words gather(const uint32_t* table, const uint16_t* indices) {
    Words entries = {};
    for (int i = 0; i < kLanes; ++i) entries[i] = table[indices[2 * i]];
    return entries;
}

// Lane i is the sum of x[i].
inline Floats sumsOf(const Floats (&x)[kLanes]) {
    Floats sums = {};
    for (int i = 0; i < kLanes; ++i) sums[i] = sumOf(x[i]);
    return sums;
}

// Keeps the compiler from reordering a chain of sums into a tree that needs more registers than there are.
template <typename Vector>
DRAY_INLINE void pin(Vector& /*x*/) {}

// Has it computed before any later prefetch. Or else the compiler issues all of a block's at once, and they stall.
DRAY_INLINE void complete(Floats& /*x*/) {}

}  // namespace dray::cpu::portable
