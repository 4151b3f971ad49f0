// Quantised weights times activations quantised to 8 bits.

#include "inference/backends/cpu/kernels/unpack_books.h"

namespace dray::cpu::DRAY_ISA {
namespace {

// How far ahead of its reading each of some neighbouring tiles is asked for. Past its end comes the tile that will
// take its place.
template <typename Block>
struct Lookahead {
    static constexpr int kStep = kTileRows * Block::kBytes;

    Lookahead(int64_t tileBytes, int tiles, int64_t wanted)
        : distance(tiles == 1 ? wanted : min((wanted + kStep / 2) / kStep * kStep, tileBytes)),
          skipped((tiles - 1) * tileBytes) {}

    int64_t distance;
    int64_t skipped;
};

// Unpacks a band a group at a time, from one byte of its tiles up to another.
template <typename Block, typename Use>
DRAY_INLINE void forEachGroup(Band band, int64_t from, int64_t to, Lookahead<Block> lookahead, Use use) {
    constexpr int kTileBlockBytes = kTileRows * Block::kBytes;
    constexpr int kGroupBytes = kTileBlockBytes / Block::kGroups;
    const std::byte* nearEnd = band.data + band.tileBytes - lookahead.distance;
    const std::byte* end = band.data + to;
    for (band.data += from; band.data < end; band.data += kTileBlockBytes) {
        const int64_t ahead = lookahead.distance + (band.data < nearEnd ? 0 : lookahead.skipped);
        Block block;
        static_cast<Band&>(block) = band;
        if constexpr (requires { block.prepare(); }) block.prepare();
        DRAY_PRAGMA(GCC unroll 1)
        for (int first = 0; first < Block::kGroups; first += Block::kUnrolled) {
            DRAY_UNROLL_HOT(16)
            for (int i = 0; i < Block::kUnrolled; ++i) {
                const int group = first + i;
                band.request(ahead + group * kGroupBytes, kGroupBytes);
                WeightGroup weights;
                block.unpack(group, weights);
                use(weights);
            }
        }
    }
}

// For one token, the speed is that of memory, which delivers more to several streams than to one. So long
// rows are read two bands at a time, in turns of 256 columns.
template <typename Block>
void multiplyVector(const Product& product) {
    constexpr int kBands = 2;
    constexpr int kShortestBand = 16384;
    constexpr int kTurnGroups = 8;
    const bool together = Band::kTiles * product.tileBytes >= kShortestBand;
    const int64_t turnBytes = together ? kTileRows * Block::kBytes * (kTurnGroups / Block::kGroups) : product.tileBytes;
    for (int row = 0, bands = 0; row < product.rows; row += bands * kLanes) {
        bands = together ? min(kBands, (product.rows - row + kLanes - 1) / kLanes) : 1;
        const Lookahead<Block> lookahead(product.tileBytes, bands * Band::kTiles,
                                         together ? kPrefetchBytes / 2 : kPrefetchBytes);
        Floats sums[kBands] = {};
        const ActivationGroup* start = product.groups;
        for (int64_t at = 0; at < product.tileBytes; at += turnBytes, start += kTurnGroups) {
            for (int band = 0; band < bands; ++band) {
                const ActivationGroup* x = start;
                Floats sum = sums[band];
                forEachGroup<Block>(bandAt(product, row + band * kLanes), at, min(at + turnBytes, product.tileBytes),
                                    lookahead, [&](const WeightGroup& weights) DRAY_INLINE_LAMBDA {
                                        sum += accumulate<Block::kCoding>(weights, *x++, Floats{});
                                        complete(sum);
                                    });
                sums[band] = sum;
            }
        }
        for (int band = 0; band < bands; ++band)
            storeFirst(product.out + row + band * kLanes, sums[band], product.rows - row - band * kLanes);
    }
}

// A group is unpacked once and stays in registers while the tokens stream past it, so the cost per token
// is near its floor from a handful of tokens up, and there is no panel to write.
template <typename Block>
void multiplyMatrix(const Product& product) {
    const int tokens = product.tokens;
    const Lookahead<Block> lookahead(product.tileBytes, Band::kTiles, kPrefetchBytes);
    for (int row = 0; row < product.rows; row += kLanes) {
        const ActivationGroup* x = product.groups;
        Floats sums[kMaxProductTokens];
        for (int token = 0; token < tokens; ++token) sums[token] = Floats{};
        forEachGroup<Block>(bandAt(product, row), 0, product.tileBytes, lookahead,
                            [&](const WeightGroup& weights) DRAY_INLINE_LAMBDA {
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

}  // namespace dray::cpu::DRAY_ISA
