// Floating-point weights times activations, which are not rounded.

#include "inference/backends/cpu/kernels/float_tile.h"

namespace dray::cpu::DRAY_ISA {
namespace {

// Each type says where a column lies in a row, and widens it.
template <int kBytes>
struct Plain {
    DRAY_INLINE static int64_t offsetOf(int64_t column) { return column * kBytes; }
};

struct F32 : Plain<4> {
    DRAY_INLINE static Floats widen(Band band, int64_t column) { return band.at<Floats>(offsetOf(column)); }
};

struct F16 : Plain<2> {
    DRAY_INLINE static Floats widen(Band band, int64_t column) { return band.half(offsetOf(column)); }
};

struct BF16 : Plain<2> {
    DRAY_INLINE static Floats widen(Band band, int64_t column) {
        return as<Floats>(widened(band.at<LaneShorts>(offsetOf(column))) << 16);
    }
};

struct F8 : Plain<1> {
    DRAY_INLINE static Floats widen(Band band, int64_t column) {
        return fromE4m3(band.at<LaneBytes>(offsetOf(column))) * 256.0F;
    }
};

struct F8Block {
    DRAY_INLINE static int64_t offsetOf(int64_t column) { return column + 4 * (column >> 7) + 4; }
    DRAY_INLINE static Floats widen(Band band, int64_t column) {
        return fromE4m3(band.at<LaneBytes>(offsetOf(column))) * (band.at<Floats>(132 * (column >> 7)) * 256.0F);
    }
};

template <typename Type>
struct BandPair {
    // Past the matrix's end, the first band stands in for the second.
    DRAY_INLINE BandPair(const Product& product, int row)
        : low(bandAt(product, row)), high(bandAt(product, row + kLanes < product.rows ? row + kLanes : row)) {}

    DRAY_INLINE Strip operator()(int64_t column) const { return {Type::widen(low, column), Type::widen(high, column)}; }

    Band low;
    Band high;
};

// One token needs several chains of sums to keep up with memory.
template <typename Type>
Strip multiplyVector(BandPair<Type> bands, const float* x, int columns) {
    constexpr int kChains = 4;
    const int stepBytes = kTileRows * static_cast<int>(Type::offsetOf(kChains) - Type::offsetOf(0));
    const int64_t tileBytes = bands.low.tileBytes;
    Strip sums[kChains] = {};
    const auto add = [&](Strip& sum, int column) DRAY_INLINE_LAMBDA {
        const Strip weights = bands(column);
        sum = {multiplyAdd(splat(x[column]), weights.low, sum.low),
               multiplyAdd(splat(x[column]), weights.high, sum.high)};
    };
    int column = 0;
    for (; column + kChains <= columns; column += kChains) {
        // Near a tile's end, what comes next in its stream is the same tile of the next pair.
        int64_t ahead = kTileRows * Type::offsetOf(column) + kPrefetchBytes / 2;
        if (ahead >= tileBytes) ahead += (2 * Band::kTiles - 1) * tileBytes;
        bands.low.request(ahead, stepBytes);
        bands.high.request(ahead, stepBytes);
        DRAY_UNROLL
        for (int chain = 0; chain < kChains; ++chain) add(sums[chain], column + chain);
    }
    for (; column < columns; ++column) add(sums[0], column);
    return {(sums[0].low + sums[1].low) + (sums[2].low + sums[3].low),
            (sums[0].high + sums[1].high) + (sums[2].high + sums[3].high)};
}

DRAY_INLINE void storeSums(float* out, const Strip& sums, int count) {
    storeFirst(out, sums.low, count);
    storeFirst(out + kLanes, sums.high, count - kLanes);
}

constexpr int kStretchColumns = 384;
constexpr int kMostStretchTokens = 2 * kLowTileHeight;

// A stretch of some tokens' activations stays in the L1 cache, while the same stretch of every row passes from L2.
template <typename Type>
void multiplyStretch(const Product& product, int firstToken, int tokens, int firstColumn, int columns) {
    const float* x = product.x + firstToken * product.xStride + firstColumn;
    float near[kMostStretchTokens][kStretchColumns];  // a constant stride makes the loop's addresses simple
    for (int token = 0; token < tokens; ++token)
        __builtin_memcpy(near[token], x + token * product.xStride, sizeof(float) * columns);
    const int later = min(tokens, product.tokens - firstToken - tokens);
    for (int row = 0; row < product.rows; row += kStripLanes) {
        const BandPair<Type> bands(product, row);
        const int left = product.rows - row;
        float* out = product.out + firstToken * product.outStride + row;
        for (int token = 0; token < tokens; ++token)
            prefetch(out + token * product.outStride + kStripLanes, sizeof(Strip));
        if (const int next = row / kStripLanes; next < later)
            prefetch(x + (tokens + next) * product.xStride, 4 * columns);
        multiplyStrip(
            {near[0], kStretchColumns, 1}, 0, tokens, columns,
            [=](int64_t column) DRAY_INLINE_LAMBDA { return bands(firstColumn + column); },
            [&](int token) {
                const float* sums = out + token * product.outStride;
                return firstColumn == 0 ? Strip{}
                                        : Strip{loadFirst(sums, left), loadFirst(sums + kLanes, left - kLanes)};
            },
            [&](int token, const Strip& sums) { storeSums(out + token * product.outStride, sums, left); });
    }
}

template <typename Type>
void multiply(const Product& product) {
    if (product.tokens == 1) {
        for (int row = 0; row < product.rows; row += kStripLanes) {
            storeSums(product.out + row, multiplyVector(BandPair<Type>(product, row), product.x, product.columns),
                      product.rows - row);
        }
        return;
    }
    for (int column = 0; column < product.columns; column += kStretchColumns) {
        for (int token = 0, tokens = 0; token < product.tokens; token += tokens) {
            tokens = product.tokens - token <= kMostStretchTokens ? product.tokens - token : kTileHeight;
            multiplyStretch<Type>(product, token, tokens, column, min(kStretchColumns, product.columns - column));
        }
    }
}

constexpr FormatKernel kTable[] = {
    {Format::F32, false, multiply<F32>},          {Format::F16, false, multiply<F16>},
    {Format::BF16, false, multiply<BF16>},        {Format::F8_E4M3, false, multiply<F8>},
    {Format::F8_BLOCK, false, multiply<F8Block>},
};

}  // namespace

const FormatKernel* floatKernelFor(Format format) {
    for (const FormatKernel& kernel : kTable) {
        if (kernel.format == format) return &kernel;
    }
    return nullptr;
}

}  // namespace dray::cpu::DRAY_ISA
