// Rows of a matrix as plain numbers. Memory bounds these, so one kernel serves every format.

#include "inference/backends/cuda/kernels/formats.h"

namespace dray::cuda {
namespace {

constexpr int kPieceColumns = 16;

DRAY_ANYWHERE inline int piecesIn(int width) { return (width + kPieceColumns - 1) / kPieceColumns; }

__global__ void gather(const Gather job) {
    const Cell cell = cellIn(piecesIn(job.out.width));
    const int first = cell.column * kPieceColumns;
    if (cell.row >= job.out.count || first >= job.out.width) return;
    const int token = at<int>(job.tokens)[cell.row];
    glsl::vec4 values[kPieceColumns];
    decode(job.table.format, glsl::quadOf(job.table, job.table.start, token / 4), first, job.table.columns, values);
    UNROLL for (int i = 0; i < kPieceColumns; ++i) {
        if (first + i < job.out.width) rowOf(job.out, cell.row)[first + i] = values[i][token % 4];
    }
}

// Neighbouring lanes take the two sides of a tile, and so whole sectors of memory.
__global__ void expand(const Expand job) {
    const Cell cell = cellIn(2 * piecesIn(job.halves.width));
    const int firstRow = 8 * cell.row + 4 * (cell.column % 2);
    const int first = cell.column / 2 * kPieceColumns;
    if (firstRow >= job.halves.count || first >= job.halves.width) return;
    glsl::vec4 values[kPieceColumns];
    const glsl::Quad quad = glsl::quadOf(job.matrix, job.matrix.start, (job.firstRow + firstRow) / 4);
    decode(job.matrix.format, quad, first, job.matrix.columns, values);
    UNROLL for (int row = 0; row < 4; ++row) {
        if (firstRow + row >= job.halves.count) continue;
        unsigned pairs[kPieceColumns / 2];
        UNROLL for (int i = 0; i < kPieceColumns / 2; ++i) {
            pairs[i] = toHalf(values[2 * i][row]) | static_cast<unsigned>(toHalf(values[2 * i + 1][row])) << 16;
        }
        auto* target = at<uint4>(job.halves.at(firstRow + row) + 2 * first);
        target[0] = {pairs[0], pairs[1], pairs[2], pairs[3]};
        target[1] = {pairs[4], pairs[5], pairs[6], pairs[7]};
    }
}

}  // namespace

cudaError_t launch(const Gather& arguments, cudaStream_t stream) {
    return launchWarps(gather, arguments, int64_t{arguments.out.count} * warpsFor(piecesIn(arguments.out.width)),
                       stream);
}

cudaError_t launch(const Expand& arguments, cudaStream_t stream) {
    const Rows& halves = arguments.halves;
    return launchWarps(expand, arguments, divideUp(halves.count, 8) * warpsFor(2 * piecesIn(halves.width)), stream);
}

}  // namespace dray::cuda
