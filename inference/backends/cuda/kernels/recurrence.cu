// The operations that go through the tokens in order. Their state stays in registers for the whole batch.

#include "inference/backends/cuda/kernels/numbers.h"

namespace dray::cuda {
namespace {

// A thread to a column. Fewer taps than the most take the last places.
__global__ void convolve(const Convolve job) {
    constexpr int kPlaces = op::Convolve::kMostTaps;
    const int width = job.x.width;
    const Cell cell = cellIn(width);
    if (cell.row > 0 || cell.column >= width) return;
    const int unused = kPlaces - job.tapCount;
    const bool fresh = at<Slots>(job.batch)->first == 0;
    float* history = at<float>(job.history) + cell.column;
    float taps[kPlaces];
    float seen[kPlaces];
    UNROLL for (int i = 0; i < kPlaces; ++i) {
        taps[i] = i >= unused ? at<float>(job.taps)[(i - unused) * width + cell.column] : 0;
        seen[i] = i > unused && !fresh ? history[(i - unused - 1) * width] : 0;
    }
    for (int token = 0; token < job.x.count; ++token) {
        float sum = 0;
        UNROLL for (int i = 0; i < kPlaces; ++i) {
            seen[i] = i + 1 < kPlaces ? seen[(i + 1) % kPlaces] : rowOf(job.x, token)[cell.column];
            if (i >= unused) sum += taps[i] * seen[i];
        }
        rowOf(job.out, token)[cell.column] = activate(Activation::Silu, sum);
    }
    UNROLL for (int i = 0; i < kPlaces; ++i) {
        if (i > unused) history[(i - unused - 1) * width] = seen[i];
    }
}

constexpr int kOwnColumns = 4;
constexpr int kOwnRows = op::DeltaRule::kWidestHead / kWarp;

#define EACH_OWN_ROW UNROLL for (int r = 0, row = lane(); r < kOwnRows; ++r, row += kWarp)

DRAY_ANYWHERE inline int warpsOfAHead(const DeltaRule& job) {
    return (job.out.width / job.strengths.width + kOwnColumns - 1) / kOwnColumns;
}

// The columns of a head's state are independent, so a warp takes four, and its lanes share out their rows. With S as it
// was before a token, the result is kept * S'q + (k . q) * change, so one pass takes both products with S.
__global__ void followDeltaRule(const DeltaRule job) {
    const int heads = job.strengths.width;
    const int width = job.out.width / heads;
    const int head = static_cast<int>(warpInGrid() / warpsOfAHead(job));
    const int firstColumn = static_cast<int>(warpInGrid() % warpsOfAHead(job)) * kOwnColumns;
    if (head >= heads) return;
    const int keyHead = job.keysTakeTurns ? head % job.keyHeads : head / (heads / job.keyHeads);
    const bool fresh = at<Slots>(job.batch)->first == 0;
    float* state = at<float>(job.state) + head * job.keyWidth * width + firstColumn;
    const auto exists = [&](int row, int c) { return row < job.keyWidth && firstColumn + c < width; };

    float cells[kOwnColumns][kOwnRows];
    UNROLL for (int c = 0; c < kOwnColumns; ++c) {
        EACH_OWN_ROW cells[c][r] = exists(row, c) && !fresh ? state[row * width + c] : 0;
    }
    for (int token = 0; token < job.x.count; ++token) {
        const float* x = rowOf(job.x, token);
        float query[kOwnRows];
        float key[kOwnRows];
        EACH_OWN_ROW {
            query[r] = row < job.keyWidth ? x[keyHead * job.keyWidth + row] : 0;
            key[r] = row < job.keyWidth ? x[(job.keyHeads + keyHead) * job.keyWidth + row] : 0;
        }
        const auto dot = [](const float* a, const float* b) {
            float sum = 0;
            UNROLL for (int r = 0; r < kOwnRows; ++r) sum += a[r] * b[r];
            return warpSum(sum);
        };
        const float queryScale =
            1 / sqrtf((dot(query, query) + op::DeltaRule::kEpsilon) * static_cast<float>(job.keyWidth));
        const float keyScale = 1 / sqrtf(dot(key, key) + op::DeltaRule::kEpsilon);
        const float overlap = dot(query, key);
        const float time = rowOf(job.times, token)[head] + at<float>(job.timeBiases)[head];
        const float kept = expf(at<float>(job.rates)[head] * (fmaxf(time, 0) + log1pf(expf(-fabsf(time)))));
        const float strength = sigmoid(rowOf(job.strengths, token)[head]);
        UNROLL for (int c = 0; c < kOwnColumns; ++c) {
            if (firstColumn + c >= width) continue;
            const int column = head * width + firstColumn + c;
            const float value = x[2 * job.keyHeads * job.keyWidth + column];
            const float change = strength * keyScale * (value - kept * keyScale * dot(cells[c], key));
            const float result = queryScale * (kept * dot(cells[c], query) + overlap * change);
            if (lane() == 0) rowOf(job.out, token)[column] = result;
            UNROLL for (int r = 0; r < kOwnRows; ++r) cells[c][r] = kept * cells[c][r] + change * key[r];
        }
    }
    UNROLL for (int c = 0; c < kOwnColumns; ++c) {
        EACH_OWN_ROW {
            if (exists(row, c)) state[row * width + c] = cells[c][r];
        }
    }
}

}  // namespace

cudaError_t launch(const Convolve& arguments, cudaStream_t stream) {
    return launchWarps(convolve, arguments, warpsFor(arguments.x.width), stream);
}

cudaError_t launch(const DeltaRule& arguments, cudaStream_t stream) {
    return launchWarps(followDeltaRule, arguments, int64_t{arguments.strengths.width} * warpsOfAHead(arguments),
                       stream);
}

}  // namespace dray::cuda
