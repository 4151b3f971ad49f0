#pragma once

#include "inference/backends/cpu/kernels.h"
#include "inference/backends/cpu/kernels/simd.h"

// What the kernels' source files give each other.
namespace dray::cpu::DRAY_ISA {

const FormatKernel* floatKernelFor(Format format);

void attend(const AttentionTask& task);
void convolve(const float* const* inputs, int taps, const float* weights, int64_t stride, int count, float* out);
void deltaStep(const DeltaStep& given);

// How far ahead of its reading a kernel asks for weights. The hardware alone keeps too few lines in flight.
constexpr int kPrefetchBytes = 2048;
constexpr int kLineBytes = 64;

DRAY_INLINE void prefetch(const void* start, int bytes) {
    DRAY_UNROLL
    for (int at = 0; at < bytes; at += kLineBytes) __builtin_prefetch(static_cast<const std::byte*>(start) + at);
}

// As many rows of a matrix as there are lanes: one tile, or two. A field is addressed by its offset in a file's row.
struct Band {
    static constexpr int kTiles = kLanes / kTileRows;

    const std::byte* data;
    int64_t tileBytes;

    template <typename Vector>
    DRAY_INLINE Vector at(int64_t offset) const {
        return loadTiles<Vector>(data + kTileRows * offset, tileBytes);
    }
    DRAY_INLINE Words word(int64_t offset) const { return at<Words>(offset); }
    DRAY_INLINE Floats half(int64_t offset) const { return fromHalves(at<LaneShorts>(offset)); }

    // Asks for some bytes of each tile.
    DRAY_INLINE void request(int64_t start, int bytes) const {
        DRAY_UNROLL
        for (int tile = 0; tile < kTiles; ++tile) prefetch(data + tile * tileBytes + start, bytes);
    }
};

DRAY_INLINE Band bandAt(const Product& product, int row) {
    return {product.tiles + row / kTileRows * product.tileBytes, product.tileBytes};
}

// Within 2e-7 of the true value, and 0 below -80, which keeps slow subnormal numbers out of later sums.
DRAY_INLINE Floats exponential(Floats x) {
    const Floats bounded = min(max(x, splat(-81.0F)), splat(88.0F));
    const Ints power = rounded(bounded * 1.44269504F);
    // ln 2 in two parts, the first of which multiplies exactly.
    Floats rest = multiplyAdd(toFloats(power), splat(-0.693359375F), bounded);
    rest = multiplyAdd(toFloats(power), splat(2.12194440e-4F), rest);
    constexpr float kTaylor[] = {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1};
    Floats series = splat(1.0F / 720);
    DRAY_UNROLL
    for (const float coefficient : kTaylor) series = multiplyAdd(series, rest, splat(coefficient));
    const Floats result = series * as<Floats>((as<Words>(power) + 127) << 23);
    return x < -80.0F ? Floats{} : result;
}

// cap * tanh(x / cap)
DRAY_INLINE Floats capped(Floats x, float cap) {
    const Floats y = x * (1 / cap);
    // Near 0, where most scores lie, the closed form would lose its digits.
    const Floats square = y * y;
    const Floats near = x * multiplyAdd(multiplyAdd(square, splat(2.0F / 15), splat(-1.0F / 3)), square, splat(1.0F));
    return square < 0.01F ? near : cap - 2 * cap / (exponential(y + y) + 1.0F);
}

}  // namespace dray::cpu::DRAY_ISA
