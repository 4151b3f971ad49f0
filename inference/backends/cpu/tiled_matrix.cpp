#include "inference/backends/cpu/tiled_matrix.h"

#include "inference/core/error.h"

namespace dray::cpu {

static_assert(kTileRows == Tiles::kRows && kRowUnit == Tiles::kRowUnit);

TiledMatrix::TiledMatrix(const Weight& weight, const Kernels& kernels, const std::byte* tiles)
    : Tiles(weight), kernel_(kernels.integerKernelFor(weight.format)), tiles_(tiles) {
    if (kernel_ == nullptr) kernel_ = kernels.floatKernelFor(weight.format);
    if (kernel_ == nullptr) {
        fail(Fault::Unsupported, "The CPU backend has no kernel for weights of type {}.", infoOf(weight.format).name);
    }
}

TiledMatrix TiledMatrix::operator[](int64_t index) const {
    TiledMatrix matrix = *this;
    matrix.tiles_ += index * bytes();
    return matrix;
}

}  // namespace dray::cpu
