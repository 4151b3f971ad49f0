// Products with a few rows of activations, straight from a matrix's tiles.

#include "inference/backends/cuda/kernels/choices.h"
#include "inference/backends/cuda/kernels/formats.h"

namespace dray::cuda {
namespace {

using namespace glsl;

constexpr int kWarps = 4;
constexpr int kTileRows = 8;
constexpr int kSlicesOfAWarp = kWarp / 2;  // even lanes take a tile's first four rows, and odd lanes the others

// Warps that share a tile, so that a long row has enough threads and a short one no idle ones.
DRAY_ANYWHERE inline int sharersOf(const Matrices& matrices) {
    return matrices.columns >= 4096 ? 4 : matrices.columns >= 1024 ? 2 : 1;
}

DRAY_ANYWHERE inline int runCountOf(const Multiply& job, int longest) {
    if (job.choices.count > 0) return job.runs != 0 ? job.runCount : job.choices.count;
    return job.matrices.count * ((job.out.count / job.matrices.count + longest - 1) / longest);
}

INLINE Run runOf(const Multiply& job, int index, int longest) {
    if (job.runs != 0) return at<Run>(job.runs)[index];
    if (job.choices.count > 0) return {expertIn(*rowOf(job.choices, index), job.matrices.count), index, 1};
    const int heads = job.matrices.count;
    const int first = index / heads * longest;
    const int left = job.out.count / heads - first;
    return {index % heads, first, left < longest ? left : longest};
}

INLINE int rowIn(const Multiply& job, const Run& run, int member) {
    if (job.choices.count == 0) return (run.first + member) * job.matrices.count + run.matrix;
    return job.order != 0 ? at<int>(job.order)[run.first + member] : run.first;
}

INLINE vec4 dotOf(const Piece& piece, const Group& group, uint part) {
    const uint4 words = __ldg(reinterpret_cast<const uint4*>(group.codes) + part);
    const ivec4 x(uvec4(words.x, words.y, words.z, words.w));
    ivec4 dots(0);
    UNROLL for (uint i = 0; i < 4; ++i) {
        const ivec4 codes(piece.codes[i]);
        dots = {__dp4a(codes.x, x[i], dots.x), __dp4a(codes.y, x[i], dots.y), __dp4a(codes.z, x[i], dots.z),
                __dp4a(codes.w, x[i], dots.w)};
    }
    const float sum = group.sums[part];
    return group.scale * (piece.scale * (vec4(dots) - piece.zero * sum) - piece.minimum * sum);
}

// A thread's share of a quad's products: one piece, or one column of floats, in every `slices`.
template <uint kFormat, int kLongest>
INLINE void sumSlice(Quad tile, int columns, int slice, int slices, const Address* x, int count, vec4* sums) {
    if (isFloat(kFormat)) {
        for (int column = slice; column < columns; column += slices) {
            const vec4 weights = floatColumn(kFormat, tile, column);
            UNROLL for (int i = 0; i < kLongest; ++i) {
                if (i < count) sums[i] += weights * __ldg(at<float>(x[i]) + column);
            }
        }
        return;
    }
    for (int index = slice; index < columns / 16; index += slices) {
        const Piece piece = unpack(kFormat, tile, index / 2, index % 2);
        UNROLL for (int i = 0; i < kLongest; ++i) {
            if (i < count) sums[i] += dotOf(piece, at<Group>(x[i])[index / 2], index % 2);
        }
    }
}

// Neighbouring blocks take the same tiles for different runs, so that they find them in the L2 cache.
template <uint kFormat, int kLongest>
__global__ void __launch_bounds__(kWarps* kWarp, kFewestBlocks) multiply(const Multiply job) {
    __shared__ float ofWarps[kWarps][kLongest][kTileRows];
    const Matrices& matrices = job.matrices;
    const int runCount = runCountOf(job, kLongest);
    const Run run = runOf(job, static_cast<int>(blockIdx.x % runCount), kLongest);
    const Address matrix = run.count > 0 ? matrixOf(matrices, run.matrix) : 0;
    if (matrix == 0) return;

    const int sharers = sharersOf(matrices);
    const int warp = warpInBlock();
    const int tile = (static_cast<int>(blockIdx.x / runCount) * kWarps + warp) / sharers;
    Address x[kLongest];
    vec4 sums[kLongest];
    UNROLL for (int i = 0; i < kLongest; ++i) {
        x[i] = i < run.count ? job.x.at(rowIn(job, run, i)) : 0;
        sums[i] = 0;
    }
    if (tile * kTileRows < matrices.rows) {
        sumSlice<kFormat, kLongest>(quadOf(matrices, matrix, 2 * tile + lane() % 2), matrices.columns,
                                    warp % sharers * kSlicesOfAWarp + lane() / 2, sharers * kSlicesOfAWarp, x,
                                    run.count, sums);
    }
    UNROLL for (int i = 0; i < kLongest; ++i) {
        if (i >= run.count) continue;
        UNROLL for (uint row = 0; row < 4; ++row) {
            const float sum = warpSum(sums[i][row], 2);
            if (lane() < 2) ofWarps[warp][i][4 * lane() + row] = sum;
        }
    }
    __syncthreads();

    const int row = tile * kTileRows + lane() % kTileRows;
    if (warp % sharers != 0 || row >= matrices.rows) return;
    for (int i = lane() / kTileRows; i < run.count; i += kWarp / kTileRows) {
        float sum = 0;
        for (int other = 0; other < sharers; ++other) sum += ofWarps[warp + other][i][lane() % kTileRows];
        if (job.scales != 0) sum *= at<float>(job.scales)[run.matrix];
        if (job.biases != 0) sum += at<float>(job.biases)[run.matrix * matrices.rows + row];
        rowOf(job.out, rowIn(job, run, i))[row] = sum;
    }
}

template <uint... kFormats>
cudaError_t launchForFormat(const Multiply& job, cudaStream_t stream) {
    const bool single = job.choices.count > 0 ? job.runs == 0 : job.out.count == job.matrices.count;
    void (*kernel)(Multiply) = nullptr;
    const auto offer = [&](uint format, auto forOne, auto forSeveral) {
        if (format == job.matrices.format) kernel = single ? forOne : forSeveral;
    };
    (offer(kFormats, &multiply<kFormats, 1>, &multiply<kFormats, Run::kLongest>), ...);
    if (kernel == nullptr) return cudaErrorInvalidValue;
    const int64_t bands = divideUp(job.matrices.rows, kTileRows * kWarps / sharersOf(job.matrices));
    return launchBlocks(kernel, job, bands * runCountOf(job, single ? 1 : Run::kLongest), kWarps * kWarp, stream);
}

}  // namespace

cudaError_t launch(const Multiply& arguments, cudaStream_t stream) {
    return launchForFormat<F32, F16, BF16, F8_E4M3, F8_BLOCK, Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q2_K, Q3_K, Q4_K, Q5_K,
                           Q6_K, IQ1_S, IQ1_M, IQ2_XXS, IQ2_XS, IQ2_S, IQ3_XXS, IQ3_S, IQ4_NL, IQ4_XS, MXFP4, NVFP4>(
        arguments, stream);
}

}  // namespace dray::cuda
