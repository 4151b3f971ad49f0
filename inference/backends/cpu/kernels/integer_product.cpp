// Quantised weights times activations quantised to 8 bits.

#include "inference/backends/cpu/kernels/unpack_books.h"

namespace dray::cpu::DRAY_ISA {
namespace {

// Unpacks a stretch of a tile, a group at a time, and asks for the memory that lies `ahead` of each.
template <typename Block, typename Use>
DRAY_INLINE void forEachGroup(const std::byte* block, int64_t bytes, int64_t ahead, Use use) {
    constexpr int kTileBlockBytes = kTileRows * Block::kBytes;
    constexpr int kGroupBytes = kTileBlockBytes / Block::kGroups;
    for (const std::byte* end = block + bytes; block < end; block += kTileBlockBytes) {
        DRAY_UNROLL_HOT(16)  // which makes every shift and offset a constant
        for (int group = 0; group < Block::kGroups; ++group) {
            prefetch(block + ahead + group * kGroupBytes, kGroupBytes);
            WeightGroup weights;
            Block{{{block}}}.unpack(group, weights);
            use(weights);
        }
    }
}

// For one token, the speed is that of memory, which delivers more to several streams than to one. So long
// rows are read a few tiles at a time, in turns of 256 columns.
template <typename Block>
void multiplyVector(const Product& product) {
    constexpr int kStreams = 4;
    constexpr int kShortestStream = 8192;
    constexpr int kTurnGroups = 8;
    const bool together = product.tileBytes >= kShortestStream;
    const int64_t turnBytes = together ? kTileRows * Block::kBytes * (kTurnGroups / Block::kGroups) : product.tileBytes;
    for (int row = 0, tiles = 0; row < product.rows; row += tiles * kTileRows) {
        const std::byte* first = product.tiles + row / kTileRows * product.tileBytes;
        tiles = together ? min(kStreams, (product.rows - row + kTileRows - 1) / kTileRows) : 1;
        Floats sums[kStreams] = {};
        const ActivationGroup* x = product.groups;
        for (int64_t at = 0; at < product.tileBytes; at += turnBytes) {
            const int64_t bytes = min(turnBytes, product.tileBytes - at);
            // A stream's last turn is followed by the first of a later tile.
            const int64_t nextTurn = at + bytes < product.tileBytes ? bytes : tiles * product.tileBytes - at;
            const ActivationGroup* start = x;
            for (int tile = 0; tile < tiles; ++tile) {
                x = start;
                Floats sum = sums[tile];
                forEachGroup<Block>(first + tile * product.tileBytes + at, bytes, together ? nextTurn : kPrefetchBytes,
                                    [&](const WeightGroup& weights) __attribute__((always_inline)) {
                                        sum += accumulate<Block::kCoding>(weights, *x++, Floats{});
                                    });
                sums[tile] = sum;
            }
        }
        for (int tile = 0; tile < tiles; ++tile) {
            storeFirst(product.out + row + tile * kTileRows, sums[tile], product.rows - row - tile * kTileRows);
        }
    }
}

// A group is unpacked once and stays in registers while the tokens stream past it, so the cost per token
// is near its floor from a handful of tokens up, and there is no panel to write.
template <typename Block>
void multiplyMatrix(const Product& product) {
    const int tokens = product.tokens;
    for (int row = 0; row < product.rows; row += kTileRows) {
        const ActivationGroup* x = product.groups;
        Floats sums[kMaxProductTokens];
        for (int token = 0; token < tokens; ++token) sums[token] = Floats{};
        forEachGroup<Block>(product.tiles + row / kTileRows * product.tileBytes, product.tileBytes, kPrefetchBytes,
                            [&](const WeightGroup& weights) __attribute__((always_inline)) {
                                for (Floats* sum = sums; sum != sums + tokens; ++sum)
                                    *sum = accumulate<Block::kCoding>(weights, *x++, *sum);
                            });
        for (int token = 0; token < tokens; ++token) {
            storeFirst(product.out + token * product.outStride + row, sums[token], product.rows - row);
        }
    }
}

template <typename Block>
void multiply(const Product& product) {
    product.tokens == 1 ? multiplyVector<Block>(product) : multiplyMatrix<Block>(product);
}

template <typename... Blocks>
constexpr FormatKernel kTable[] = {{Blocks::kFormat, true, multiply<Blocks>}...};

}  // namespace

const FormatKernel* integerKernelFor(Format format) {
    for (const FormatKernel& kernel : kTable<Q40, Q41, Q50, Q51, Q80, Q2K, Q3K, Q4K, Q5K, Q6K, Iq1S, Iq1M, Iq2Xxs,
                                             Iq2Xs, Iq2S, Iq3Xxs, Iq3S, Iq4Nl, Iq4Xs, Mxfp4, Nvfp4>) {
        if (kernel.format == format) return &kernel;
    }
    return nullptr;
}

void quantise(const float* x, int count, ActivationGroup* groups, int stride) {
    for (const float* end = x + count; x < end; x += kGroupValues, groups += stride) {
        // Compared as integers, NaN is the largest magnitude, so it reaches the scale and is noticed.
        Ints magnitudes = {};
        DRAY_UNROLL
        for (int i = 0; i < 4; ++i) magnitudes = max(magnitudes, load<Ints>(x + i * kLanes) & 0x7FFFFFFF);
        const auto largest = as<float>(largestOf(magnitudes));
        const float inverse = largest > 0x1p-100F ? 127 / largest : 0;
        Ints codes[4];
        DRAY_UNROLL
        for (int i = 0; i < 4; ++i) codes[i] = rounded(load<Floats>(x + i * kLanes) * inverse);
        storeBytes(groups->codes, codes);
        groups->scale = largest * (1.0F / 127);
        groups->halfSums[0] = groups->scale * sumOf(toFloats(codes[0]) + toFloats(codes[1]));
        groups->halfSums[1] = groups->scale * sumOf(toFloats(codes[2]) + toFloats(codes[3]));
        groups->sum = groups->halfSums[0] + groups->halfSums[1];
    }
}

}  // namespace dray::cpu::DRAY_ISA
