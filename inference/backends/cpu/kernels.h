#pragma once

#include <cstddef>
#include <cstdint>

#include "inference/quant/format.h"

// The line between the CPU backend, which hands out work, and its kernels, which are compiled once per
// instruction set. Nothing here may have an inline function: the linker could keep the wrong set's copy.
namespace dray::cpu {

// Matrices are kept as backends/tiles.h says, so a vector holds one field of each of a tile's rows. Kernels take
// tiles in pairs.
constexpr int kTileRows = 8;
constexpr int kRowUnit = 2 * kTileRows;

// 32 activations as 8-bit integers. The scales are floats, because some models' activations overflow F16.
constexpr int kGroupValues = 32;
struct ActivationGroup {
    int8_t codes[kGroupValues];
    float scale;
    float sum;  // of the values that the codes stand for
    float halfSums[2];
};

// The most tokens in one product of quantised activations, which should stay in the L2 cache.
constexpr int kMaxProductTokens = 32;

// out[token][row] = sum over columns of tiles[row][column] * x[token][column]
struct Product {
    const std::byte* tiles;
    int64_t tileBytes;
    int rows;
    int columns;
    int tokens;
    const float* x;  // for formats that are not `quantisesActivations`
    int64_t xStride;
    const ActivationGroup* groups;  // for those that are: [group][token]
    float* out;
    int64_t outStride;
};

struct FormatKernel {
    Format format;
    bool quantisesActivations;
    void (*multiply)(const Product& product);
};

// The logTotal of a query that sees no slot. It is finite, so that no difference of two is NaN.
constexpr float kNothingSeen = -1e30F;

struct Query {
    const float* values;
    float* out;
    int firstSlot;
    int lastSlot;
    float gain;
    float logTotal;  // a result: the logarithm of the softmax's denominator, for merging parts
};

// One head of a cache.
struct CachedHead {
    const std::byte* data;
    Format format;
    int width;
    int64_t rowBytes;
    int64_t pageBytes;
    int ringPages;
};

constexpr int kPageSlots = 64;
constexpr int kMaxQueries = 64;
constexpr int kBlockSlots = 32;  // attention scores this many keys at a time, and never holds more

// Queries that share a head of keys, against the slots from `firstSlot` up to `endSlot`.
struct AttentionTask {
    Query* queries;
    int queryCount;
    CachedHead keys;
    CachedHead values;
    int firstSlot;
    int endSlot;
    float scale;
    float cap;
    // Asked before each block, because a long context takes a while. If it says so, the results are of no use.
    bool (*stopped)(const void* stop);
    const void* stop;
    float* scratch;  // (kMaxQueries + kBlockSlots) rows, as wide as a key and a value, each rounded up to 32
};

// One token, in one head of op::DeltaRule.
struct DeltaStep {
    float* state;
    int keyWidth;
    int valueWidth;
    const float* query;
    const float* key;
    const float* value;
    float epsilon;
    float kept;  // of the state
    float strength;
    float* out;
};

// A row of numbers, or with a step of 0, one number for all.
struct Spread {
    const float* values;
    int step;
};

struct Kernels {
    // Each gives null for a format of the other kind.
    const FormatKernel* (*integerKernelFor)(Format format);
    const FormatKernel* (*floatKernelFor)(Format format);
    // Writes a group at every `stride`.
    void (*quantise)(const float* x, int count, ActivationGroup* groups, int stride);
    void (*attend)(const AttentionTask& task);
    void (*toHalves)(const float* x, int count, std::byte* halves);
    void (*normalise)(const float* x, const float* weight, int count, float epsilon, bool centres, float* out);
    void (*add)(const float* a, const float* b, int count, float* out);
    void (*scale)(const float* x, float factor, float cap, int count, float* out);
    void (*addScaled)(const float* x, float scale, int count, float* sum);
    // `angles` holds the cosines, then the sines.
    void (*rotateAdjacent)(const float* x, const float* angles, int pairs, float* out);
    void (*rotateHalves)(const float* x, const float* angles, int pairs, float* out);
    // With no `up`, these are the activations alone.
    void (*siluGlu)(const float* gate, const float* up, int count, float* out);
    decltype(siluGlu) geluErfGlu;
    decltype(siluGlu) geluTanhGlu;
    decltype(siluGlu) sigmoidGlu;
    decltype(siluGlu) clampedSwishGlu;
    void (*adjust)(const float* x, Spread factor, Spread bias, Spread least, Spread most, int count, float* out);
    // One token of op::Convolve. A tap's weights lie `stride` after the last one's.
    void (*convolve)(const float* const* inputs, int taps, const float* weights, int64_t stride, int count, float* out);
    void (*deltaStep)(const DeltaStep& step);
};

// VNNI changes only the products of integers.
// clang-format off
namespace portable { extern const Kernels kKernels; const FormatKernel* integerKernelFor(Format format); }
namespace avx2 { extern const Kernels kKernels; const FormatKernel* integerKernelFor(Format format); }
namespace avx512 { extern const Kernels kKernels; const FormatKernel* integerKernelFor(Format format); }
namespace avx_vnni { const FormatKernel* integerKernelFor(Format format); }
namespace avx512_vnni { const FormatKernel* integerKernelFor(Format format); }
// clang-format on

}  // namespace dray::cpu
