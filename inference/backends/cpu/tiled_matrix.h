#pragma once

#include <span>

#include "inference/backends/cpu/kernels.h"
#include "inference/backends/tiles.h"

namespace dray::cpu {

// A matrix in RAM with its format's kernel, or the first of a weight's several, one for each head or expert.
class TiledMatrix : public Tiles {
public:
    // With no tiles, it still knows its sizes.
    TiledMatrix(const Weight& weight, const Kernels& kernels, const std::byte* tiles = nullptr);

    TiledMatrix operator[](int64_t index) const;

    const FormatKernel& kernel() const { return *kernel_; }
    const std::byte* tileOf(int64_t row) const { return tiles_ + row / kRows * tileBytes(); }
    void readRow(int64_t row, std::span<float> values) const {
        decodeRow(tileOf(row), static_cast<int>(row % kRows), values);
    }

private:
    const FormatKernel* kernel_;
    const std::byte* tiles_;
};

}  // namespace dray::cpu
