#pragma once

#include "inference/backends/cuda/kernels/numbers.h"
#include "inference/graph/cache_layout.h"

// A cache's rows, which hold F16 or Q8_0 as graph/cache_layout.h says.
namespace dray::cuda {

struct CachedBlock {
    uint16_t scale;
    int8_t codes[kWarp];
};

INLINE Address cachedRow(const PagedCache& cache, int slot, int head) {
    constexpr int kPage = CacheLayout::kPageSlots;
    const int64_t page = slot / kPage % cache.ringPages;
    return cache.start + ((page * cache.heads + head) * kPage + slot % kPage) * cache.rowBytes;
}

INLINE float cachedValue(const PagedCache& cache, Address row, int column) {
    if (!cache.quantised) return fromHalf(at<uint16_t>(row)[column]);
    const CachedBlock& block = at<CachedBlock>(row)[column / kWarp];
    return fromHalf(block.scale) * static_cast<float>(block.codes[column % kWarp]);
}

// From a multiple of eight on. Those past `width` are zeros.
INLINE void readEight(const PagedCache& cache, Address row, int first, int width, float* values) {
    if (!cache.quantised && cache.rowBytes % 16 == 0) {
        const uint4 words = *at<uint4>(row + 2 * first);
        const unsigned pairs[4] = {words.x, words.y, words.z, words.w};
        UNROLL for (int i = 0; i < 8; ++i) values[i] = fromHalf(pairs[i / 2] >> i % 2 * 16);
    } else {
        UNROLL for (int i = 0; i < 8; ++i) values[i] = first + i < width ? cachedValue(cache, row, first + i) : 0;
    }
}

}  // namespace dray::cuda
