// Filling the caches, and attending to them with a running softmax, so that scores never leave the chip.

#include "inference/backends/cuda/kernels/caches.h"

namespace dray::cuda {
namespace {

__global__ void store(const Store job) {
    const Cell cell = cellIn(job.x.width);
    if (cell.row >= job.x.count || cell.column >= job.x.width) return;
    const int slot = at<Slots>(job.batch)->first + job.firstToken + cell.row / job.cache.heads;
    const Address row = cachedRow(job.cache, slot, cell.row % job.cache.heads);
    const float value = rowOf(job.x, cell.row)[cell.column];
    if (!job.cache.quantised) {
        at<uint16_t>(row)[cell.column] = toHalf(value);
        return;
    }
    const float scale = heldBetween(__uint_as_float(warpMax(magnitudeOf(value))) / 127, 0, 65504);
    CachedBlock& block = at<CachedBlock>(row)[cell.column / kWarp];
    block.codes[lane()] = static_cast<int8_t>(codeFor(value, scale));
    if (lane() == 0) block.scale = toHalf(scale);
}

constexpr int kThreads = 128;  // each scores one slot of a stretch, and then mixes one column in every 128
constexpr int kTeam = Attend::kTeam;

#define EACH_MEMBER UNROLL for (int member = 0; member < kTeam; ++member)

// A team's shared memory. A team that is short repeats its last query.
struct Desk {
    alignas(16) float queries[kThreads][kTeam];  // so many of their columns at a time
    alignas(16) float shares[kThreads][kTeam];   // for each slot of the stretch
    Address values[kThreads];                    // likewise
    int row[kTeam];
    int firstSlot[kTeam];
    int endSlot[kTeam];
    float gain[kTeam];
    float peak[kTeam];
    float total[kTeam];
    float fade[kTeam];  // of all before this stretch
};

INLINE void seat(const Attend& job, Desk& desk, int member, int query, int cacheHead, bool countsSink) {
    const int sharers = job.heads / job.keys.heads;
    const int head = cacheHead * sharers + query % sharers;
    const int row = query / sharers * job.heads + head;
    const Slots batch = *at<Slots>(job.batch);
    const int end = batch.first + job.firstToken + query / sharers + 1;
    desk.row[member] = row;
    desk.firstSlot[member] = job.scoring.window > 0 && end > job.scoring.window ? end - job.scoring.window : 0;
    desk.endSlot[member] = job.scoring.seesAhead && batch.visible > end ? batch.visible : end;
    desk.gain[member] = job.gains.count > 0 ? *rowOf(job.gains, row) : 1;
    desk.peak[member] = countsSink ? at<float>(job.sinks)[head] : kNothingSeen;
    desk.total[member] = countsSink ? 1 : 0;
}

// Leaves the scores of this thread's slot among the shares. `key` is 0 past the last slot.
INLINE void score(const Attend& job, Desk& desk, int slot, Address key) {
    const int width = job.queries.width;
    const int thread = static_cast<int>(threadIdx.x);
    float dots[kTeam] = {};
    for (int first = 0; first < width; first += kThreads) {
        __syncthreads();
        EACH_MEMBER {
            desk.queries[thread][member] =
                first + thread < width ? rowOf(job.queries, desk.row[member])[first + thread] : 0;
        }
        __syncthreads();
        for (int column = 0; key != 0 && column < kThreads && first + column < width; column += 8) {
            float eight[8];
            readEight(job.keys, key, first + column, width, eight);
            UNROLL for (int i = 0; i < 8; ++i) {
                EACH_MEMBER dots[member] += eight[i] * desk.queries[column + i][member];
            }
        }
    }
    EACH_MEMBER {
        const bool seen = key != 0 && slot >= desk.firstSlot[member] && slot < desk.endSlot[member];
        desk.shares[thread][member] =
            seen ? desk.gain[member] * capped(job.scoring.scale * dots[member], job.scoring.cap) : -INFINITY;
    }
}

// From scores to shares, with a warp to a query.
INLINE void weigh(Desk& desk) {
    for (int member = warpInBlock(); member < kTeam; member += kThreads / kWarp) {
        const float before = desk.peak[member];
        float peak = before;
        for (int i = lane(); i < kThreads; i += kWarp) peak = fmaxf(peak, desk.shares[i][member]);
        peak = warpMax(peak);
        float sum = 0;
        for (int i = lane(); i < kThreads; i += kWarp)
            sum += desk.shares[i][member] = expf(desk.shares[i][member] - peak);
        sum = warpSum(sum);
        if (lane() > 0) continue;
        desk.fade[member] = expf(before - peak);
        desk.total[member] = desk.total[member] * desk.fade[member] + sum;
        desk.peak[member] = peak;
    }
}

DRAY_ANYWHERE inline int bandsOf(const Attend& job, int columnsOfAThread) {
    return (job.out.width - 1) / (columnsOfAThread * kThreads) + 1;
}

// Values that are wider than the threads' columns together are shared among blocks, in bands.
template <int kColumns>
__global__ void __launch_bounds__(kThreads, kFewestBlocks) attend(const Attend job) {
    __shared__ Desk desk;
    const int thread = static_cast<int>(threadIdx.x);
    int block = static_cast<int>(blockIdx.x);
    const auto nextDigit = [&](int base) {
        const int digit = block % base;
        block /= base;
        return digit;
    };
    const int firstQuery = nextDigit(job.teamsOfAHead()) * kTeam;
    const int firstColumn = nextDigit(bandsOf(job, kColumns)) * kColumns * kThreads + thread;
    const int part = nextDigit(job.parts);
    const int cacheHead = block;
    const int members = min(kTeam, job.queries.count / job.keys.heads - firstQuery);
    if (thread < kTeam) {
        seat(job, desk, thread, firstQuery + min(thread, members - 1), cacheHead, job.sinks != 0 && part == 0);
    }
    __syncthreads();

    const int slotsOfAPart = kWarp * warpsFor((desk.endSlot[kTeam - 1] - desk.firstSlot[0] - 1) / job.parts + 1);
    const int start = desk.firstSlot[0] + part * slotsOfAPart;
    const int end = min(start + slotsOfAPart, desk.endSlot[kTeam - 1]);
    float mixed[kColumns][kTeam] = {};
    for (int first = start; first < end; first += kThreads) {
        const int slot = first + thread;
        score(job, desk, slot, slot < end ? cachedRow(job.keys, slot, cacheHead) : 0);
        desk.values[thread] = cachedRow(job.values, slot, cacheHead);
        __syncthreads();
        weigh(desk);
        __syncthreads();
        UNROLL for (int c = 0; c < kColumns; ++c) { EACH_MEMBER mixed[c][member] *= desk.fade[member]; }
        for (int i = 0; i < min(kThreads, end - first); ++i) {
            UNROLL for (int c = 0; c < kColumns; ++c) {
                const int column = firstColumn + c * kThreads;
                if (column >= job.out.width) continue;
                const float value = cachedValue(job.values, desk.values[i], column);
                EACH_MEMBER mixed[c][member] += desk.shares[i][member] * value;
            }
        }
    }

    EACH_MEMBER {
        if (member >= members) continue;
        const bool whole = job.parts == 1;
        float* target = whole ? rowOf(job.out, desk.row[member])
                              : rowOf(job.partials, desk.row[member] * job.parts + part) + Attend::kPartHeader;
        if (!whole && firstColumn == 0) {
            target[-2] = desk.peak[member];
            target[-1] = desk.total[member];
        }
        if (desk.total[member] == 0) continue;
        UNROLL for (int c = 0; c < kColumns; ++c) {
            const int column = firstColumn + c * kThreads;
            if (column < job.out.width) target[column] = mixed[c][member] / (whole ? desk.total[member] : 1);
        }
    }
}

// A part that saw nothing has left only its header.
__global__ void merge(const Attend job) {
    const Cell cell = cellIn(job.out.width);
    if (cell.row >= job.out.count || cell.column >= job.out.width) return;
    const auto partOf = [&](int part) { return rowOf(job.partials, cell.row * job.parts + part); };
    float peak = kNothingSeen;
    for (int part = 0; part < job.parts; ++part) peak = fmaxf(peak, partOf(part)[0]);
    float total = 0;
    float sum = 0;
    for (int part = 0; part < job.parts; ++part) {
        const float* row = partOf(part);
        if (row[1] == 0) continue;
        const float fade = expf(row[0] - peak);
        total += fade * row[1];
        sum += fade * row[Attend::kPartHeader + cell.column];
    }
    rowOf(job.out, cell.row)[cell.column] = sum / total;
}

}  // namespace

cudaError_t launch(const Store& arguments, cudaStream_t stream) {
    return launchWarps(store, arguments, int64_t{arguments.x.count} * warpsFor(arguments.x.width), stream);
}

cudaError_t launch(const Attend& arguments, cudaStream_t stream) {
    const Rows& out = arguments.out;
    const bool narrow = out.width <= kThreads;
    const int64_t blocks =
        int64_t{arguments.teamsOfAHead()} * bandsOf(arguments, narrow ? 1 : 4) * arguments.parts * arguments.keys.heads;
    const cudaError_t status = launchBlocks(narrow ? &attend<1> : &attend<4>, arguments, blocks, kThreads, stream);
    if (status != cudaSuccess || arguments.parts == 1) return status;
    return launchWarps(merge, arguments, int64_t{out.count} * warpsFor(out.width), stream);
}

}  // namespace dray::cuda
