// What is done to each value, or to each row by itself.

#include <algorithm>

#include "inference/backends/cuda/kernels/numbers.h"

namespace dray::cuda {
namespace {

// For a whole warp, with 32 columns in order. Groups exist only for rows of whole ones.
INLINE void put(const Target& target, Cell cell, float value) {
    if (cell.column < target.floats.width) rowOf(target.floats, cell.row)[cell.column] = value;
    if (target.groups.count == 0) return;
    Group& group = at<Group>(target.groups.at(cell.row))[cell.column / kWarp];
    const float scale = __uint_as_float(warpMax(magnitudeOf(value))) / 127;
    const int code = codeFor(value, scale);
    const int sum = warpSum(code, 1, 8);
    group.codes[lane()] = static_cast<int8_t>(code);
    if (lane() % 16 == 0) group.sums[lane() / 16] = static_cast<float>(sum);
    if (lane() == 0) group.scale = scale;
}

INLINE float numberOf(const Numbers& numbers, int column, float otherwise) {
    return numbers.start != 0 ? at<float>(numbers.start)[column % numbers.count] : otherwise;
}

INLINE float turned(const Map& job, Cell cell) {
    const float* x = rowOf(job.x, cell.row) + cell.column;
    const int pairs = job.other.width / 2;
    const int place = cell.column - job.rope.offset;
    if (place < 0 || place >= 2 * pairs) return *x;
    const bool adjacent = job.rope.pairing == Pairing::Adjacent;
    const float* angle = rowOf(job.other, cell.row) + (adjacent ? place / 2 : place % pairs);
    const bool leads = adjacent ? place % 2 == 0 : place < pairs;
    const int distance = adjacent ? 1 : pairs;
    return *x * angle[0] + (leads ? -x[distance] : x[-distance]) * angle[pairs];
}

INLINE float mapped(const Map& job, Cell cell) {
    const float x = rowOf(job.x, cell.row)[cell.column];
    const auto other = [&] { return rowOf(job.other, cell.row)[job.other.width > 1 ? cell.column : 0]; };
    switch (job.kind) {
        case Map::Kind::Copy: return x;
        case Map::Kind::Add: return x + other();
        case Map::Kind::Scale: return capped(job.scale.factor * x, job.scale.cap);
        case Map::Kind::Activate: return activate(job.activation, x);
        case Map::Kind::Glu: return gated(job.activation, other(), x);
        case Map::Kind::Rope: return turned(job, cell);
        case Map::Kind::Adjust: break;
    }
    const float whole = job.other.count > 0 ? x * other() : x;
    return heldBetween(whole * numberOf(job.factor, cell.column, 1) + numberOf(job.bias, cell.column, 0),
                       numberOf(job.least, cell.column, -INFINITY), numberOf(job.most, cell.column, INFINITY));
}

__global__ void map(const Map job) {
    const Cell cell = cellIn(job.x.width);
    if (cell.row < job.x.count) put(job.target, cell, cell.column < job.x.width ? mapped(job, cell) : 0);
}

// The next two give a row to a block.
int threadsForRow(int width) { return kWarp * std::min(warpsFor(static_cast<int>(divideUp(width, 4))), 16); }

#define EACH_OWN_COLUMN(width) \
    for (int column = static_cast<int>(threadIdx.x); column < (width); column += static_cast<int>(blockDim.x))

__global__ void normalise(const Normalise job) {
    const int row = static_cast<int>(blockIdx.x);
    const int width = job.x.width;
    const float* x = rowOf(job.x, row);
    const auto meanOf = [&](float sum) {
        return acrossBlock(sum, [](float value) { return warpSum(value); }) / static_cast<float>(width);
    };
    float mean = 0;
    if (job.centres) {
        EACH_OWN_COLUMN(width) mean += x[column];
        mean = meanOf(mean);
    }
    float squares = 0;
    EACH_OWN_COLUMN(width) squares += (x[column] - mean) * (x[column] - mean);
    const float factor = 1 / sqrtf(meanOf(squares) + job.epsilon);
    EACH_OWN_COLUMN(width) {
        const float bias = job.bias != 0 ? at<float>(job.bias)[column] : 0;
        put(job.target, {row, column}, at<float>(job.weight)[column] * ((x[column] - mean) * factor) + bias);
    }
}

// The largest value lands between 2^14 and 2^15.
__global__ void halve(const Halve job) {
    const int row = static_cast<int>(blockIdx.x);
    const float* x = rowOf(job.x, row);
    unsigned largest = 15U << 23;
    EACH_OWN_COLUMN(job.x.width) largest = magnitudeOf(x[column]) > largest ? magnitudeOf(x[column]) : largest;
    largest = acrossBlock(largest, [](unsigned value) { return warpMax(value); });
    const float scale = __uint_as_float(((largest >> 23) - 14) << 23);
    auto* halves = at<uint16_t>(job.halves.at(row));
    EACH_OWN_COLUMN(job.halves.width) {
        const float value = column < job.x.width ? x[column] / scale : 0;
        halves[column] = toHalf(job.keepsRest ? value - fromHalf(toHalf(value)) : value);
    }
    if (threadIdx.x == 0) rowOf(job.halves, row)[job.halves.width / 2] = largest >> 23 == 255 ? NAN : scale;
}

}  // namespace

cudaError_t launch(const Map& arguments, cudaStream_t stream) {
    return launchWarps(map, arguments, int64_t{arguments.x.count} * warpsFor(arguments.x.width), stream);
}

cudaError_t launch(const Normalise& arguments, cudaStream_t stream) {
    return launchBlocks(normalise, arguments, arguments.x.count, threadsForRow(arguments.x.width), stream);
}

cudaError_t launch(const Halve& arguments, cudaStream_t stream) {
    return launchBlocks(halve, arguments, arguments.x.count, threadsForRow(arguments.x.width), stream);
}

}  // namespace dray::cuda
