#pragma once

#include <cuda_fp16.h>

#include "inference/backends/cuda/kernels/kernels.h"
#include "inference/core/units.h"

#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

// What all kernels use: launching, memory, and sums across threads. Blocks are whole warps, in one dimension.
namespace dray::cuda {

constexpr unsigned kWholeWarp = 0xFFFFFFFF;
// That a multiprocessor must hold at once. Left to choose, ptxas spills a few registers to fit one more.
constexpr int kFewestBlocks = 2;

template <typename Arguments>
cudaError_t launchBlocks(void (*kernel)(Arguments), const Arguments& arguments, int64_t blocks, int threads,
                         cudaStream_t stream) {
    if (blocks == 0) return cudaSuccess;
    if (blocks > INT32_MAX) return cudaErrorInvalidConfiguration;
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(blocks));
    config.blockDim = dim3(threads);
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments);
}

// For kernels whose warps work apart. The last block may have some to spare.
template <typename Arguments>
cudaError_t launchWarps(void (*kernel)(Arguments), const Arguments& arguments, int64_t warps, cudaStream_t stream) {
    constexpr int kWarpsOfABlock = 4;
    return launchBlocks(kernel, arguments, divideUp(warps, kWarpsOfABlock), kWarpsOfABlock * kWarp, stream);
}

INLINE int lane() { return static_cast<int>(threadIdx.x) % kWarp; }
INLINE int warpInBlock() { return static_cast<int>(threadIdx.x) / kWarp; }
INLINE int64_t warpInGrid() { return int64_t{blockIdx.x} * (blockDim.x / kWarp) + warpInBlock(); }
DRAY_ANYWHERE inline int warpsFor(int items) { return (items + kWarp - 1) / kWarp; }

// A thread's value, where a warp takes 32 columns of a row. Rows and columns may lie past the last.
struct Cell {
    int row;
    int column;
};
INLINE Cell cellIn(int width) {
    const int64_t warp = warpInGrid();
    return {static_cast<int>(warp / warpsFor(width)), static_cast<int>(warp % warpsFor(width)) * kWarp + lane()};
}

template <typename T>
INLINE T* at(Address address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}
INLINE float* rowOf(const Rows& rows, int row) { return at<float>(rows.at(row)); }

// These give every lane the result. Lanes take part with those whose number differs in the bits from `first` to `last`.
template <typename T>
INLINE T warpSum(T value, int first = 1, int last = kWarp / 2) {
    UNROLL for (int bit = first; bit <= last; bit *= 2) value += __shfl_xor_sync(kWholeWarp, value, bit);
    return value;
}

template <typename T>
INLINE T warpMax(T value) {
    UNROLL for (int bit = 1; bit < kWarp; bit *= 2) {
        const T other = __shfl_xor_sync(kWholeWarp, value, bit);
        value = other > value ? other : value;
    }
    return value;
}

// `combine` works across a warp, and takes 0 for nothing.
template <typename T, typename Combine>
INLINE T acrossBlock(T value, Combine combine) {
    __shared__ T ofWarps[kWarp];
    value = combine(value);
    if (blockDim.x == kWarp) return value;
    __syncthreads();
    if (lane() == 0) ofWarps[warpInBlock()] = value;
    __syncthreads();
    return combine(lane() < static_cast<int>(blockDim.x) / kWarp ? ofWarps[lane()] : T{0});
}

}  // namespace dray::cuda
