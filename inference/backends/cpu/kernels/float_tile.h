#pragma once

#include "inference/backends/cpu/kernels/parts.h"

// The register tile behind every product of floats: up to kTileHeight rows of scalars against two vectors.
namespace dray::cpu::DRAY_ISA {

struct Strip {
    Floats low;
    Floats high;
};
constexpr int kStripLanes = 2 * kLanes;
constexpr int kTileHeight = kRegisters * 3 / 8;
constexpr int kLowTileHeight = kRegisters / 4;

// GCC copies a whole struct through the stack in halves of vectors, and reading those back stalls.
DRAY_INLINE Strip loadStrip(const Strip* from) { return {from->low, from->high}; }
DRAY_INLINE void storeStrip(Strip* to, const Strip& strip) {
    to->low = strip.low;
    to->high = strip.high;
}

struct Scalars {
    const float* data;
    int64_t rowStride;
    int64_t stepStride;
};

template <int kRows, typename StripAt, typename Start, typename Finish>
DRAY_INLINE void multiplyTile(Scalars a, int firstRow, int steps, StripAt stripAt, Start start, Finish finish) {
    Floats low[kRows];
    Floats high[kRows];
    DRAY_UNROLL
    for (int row = 0; row < kRows; ++row) {
        const Strip first = start(firstRow + row);
        low[row] = first.low;
        high[row] = first.high;
    }
    const float* scalars = a.data + firstRow * a.rowStride;
    DRAY_UNROLL_HOT(4)
    for (int64_t step = 0; step < steps; ++step, scalars += a.stepStride) {
        const Strip strip = stripAt(step);
        DRAY_UNROLL
        for (int row = 0; row < kRows; ++row) {
            const Floats scalar = splat(scalars[row * a.rowStride]);
            low[row] = multiplyAdd(scalar, strip.low, low[row]);
            high[row] = multiplyAdd(scalar, strip.high, high[row]);
        }
    }
    DRAY_UNROLL
    for (int row = 0; row < kRows; ++row) finish(firstRow + row, Strip{low[row], high[row]});
}

// For each row from `row` on: finish(row, start(row) + the sum over steps of a[row][step] * stripAt(step)).
template <int kHeight = kTileHeight, typename... Functions>
DRAY_INLINE void multiplyStrip(Scalars a, int row, int rows, int steps, Functions... functions) {
    // Two low tiles fill the pipelines better than a full one and what it would leave.
    for (; rows - row >= kHeight && (kHeight != kTileHeight || rows - row != 2 * kLowTileHeight); row += kHeight)
        multiplyTile<kHeight>(a, row, steps, functions...);
    if constexpr (kHeight > 1)
        multiplyStrip<kHeight == kTileHeight ? kLowTileHeight : kHeight / 2>(a, row, rows, steps, functions...);
}

}  // namespace dray::cpu::DRAY_ISA
