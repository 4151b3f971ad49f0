#include "inference/backends/cpu/attention.h"

#include <array>
#include <cmath>

namespace dray::cpu {
namespace {

static_assert(kPageSlots == CacheLayout::kPageSlots);

constexpr int kFewestSlotsInPart = 128;
constexpr int kFewestQueriesInBatch = 16;

int64_t mostParts(int threads) { return threads == 1 ? 1 : 2 * threads; }

CachedHead headOf(const HostCache& cache, int head, int width) {
    const CacheLayout& layout = cache.layout;
    return {cache.at(0, head), layout.format, width, layout.rowBytes, layout.pageBytes(), layout.ringPages};
}

// The queries that share a head of keys, token after token, are cut into batches. When there are too few
// batches to go round, the slots are cut into parts too, and then the batches are made smaller.
class AttentionJob {
public:
    AttentionJob(const Workers& workers, const AttentionSpace& space, const AttentionRows& attention)
        : workers_(workers),
          space_(space),
          in_(attention),
          shared_(attention.keys.layout.heads),
          group_(attention.heads / shared_),
          valueWidth_(attention.out.width / attention.heads) {
        const int firstSlot = in_.step.slot(in_.firstRow);
        const int slots = in_.step.lastSlotSeenBy(in_.firstRow + in_.rows - 1, in_.scoring) + 1 -
                          in_.scoring.firstSlotSeenFrom(firstSlot);
        for (;; batchSize_ /= 2) {
            batches_ = shared_ * divideUp(int64_t{attention.rows} * group_, batchSize_);
            parts_ = std::max<int64_t>(
                1, std::min<int64_t>(mostParts(workers.threads()) / batches_, slots / kFewestSlotsInPart));
            if (batches_ * parts_ >= workers.threads() || batchSize_ == kFewestQueriesInBatch) break;
        }
    }

    void run() const {
        // The last tokens see the most slots, so they go first.
        workers_.forEach(batches_ * parts_, [&](int64_t item, int thread) {
            attendPart(batches_ - 1 - item / parts_, item % parts_, thread);
        });
        if (parts_ == 1) return;
        // Merging a few short results is not worth a barrier.
        const int64_t values = parts_ * std::min(batchSize_, in_.rows * group_) * valueWidth_;
        workers_.forEachRow(static_cast<int>(batches_), values, [&](int64_t batch) { merge(batch); });
    }

private:
    using Queries = std::array<Query, kMaxQueries>;

    int headOfBatch(int64_t batch) const { return static_cast<int>(batch % shared_); }
    int64_t headOfQuery(int64_t batch, int q) const {
        return headOfBatch(batch) * group_ + (batch / shared_ * batchSize_ + q) % group_;
    }
    float* resultOf(int64_t batch, int64_t part, int q) const {
        return space_.parts[(batch * parts_ + part) * kMaxQueries + q];
    }

    int gather(int64_t batch, Queries& queries) const {
        const int64_t first = batch / shared_ * batchSize_;
        const int count = static_cast<int>(std::min<int64_t>(batchSize_, int64_t{in_.rows} * group_ - first));
        for (int q = 0; q < count; ++q) {
            const int row = static_cast<int>((first + q) / group_);
            const int64_t head = headOfQuery(batch, q);
            queries[q] = queryOf(in_.step, in_.firstRow + row, in_.scoring,
                                 in_.queries[row] + head * in_.keys.layout.width, in_.out[row] + head * valueWidth_);
        }
        return count;
    }

    void attendPart(int64_t batch, int64_t part, int thread) const {
        Queries queries{};
        const int count = gather(batch, queries);
        const int first = queries[0].firstSlot;
        const int slots = queries[count - 1].lastSlot + 1 - first;
        for (int q = 0; parts_ > 1 && q < count; ++q) queries[q].out = resultOf(batch, part, q);
        workers_.kernels.attend({.queries = queries.data(),
                                 .queryCount = count,
                                 .keys = headOf(in_.keys, headOfBatch(batch), in_.keys.layout.width),
                                 .values = headOf(in_.values, headOfBatch(batch), valueWidth_),
                                 .firstSlot = first + static_cast<int>(slots * part / parts_),
                                 .endSlot = first + static_cast<int>(slots * (part + 1) / parts_),
                                 .scale = in_.scoring.scale,
                                 .cap = in_.scoring.cap,
                                 .stopped = isStopped,
                                 .stop = &workers_.stop,
                                 .scratch = space_.scratch[thread]});
        for (int q = 0; parts_ > 1 && q < count; ++q) queries[q].out[valueWidth_] = queries[q].logTotal;
        if (parts_ == 1) feedSinks(batch, queries, count);
    }

    void feedSinks(int64_t batch, const Queries& queries, int count) const {
        for (int q = 0; in_.sinks != nullptr && q < count; ++q) {
            const float left = 1 / (1 + std::exp(in_.sinks[headOfQuery(batch, q)] - queries[q].logTotal));
            workers_.kernels.scale(queries[q].out, left, 0, valueWidth_, queries[q].out);
        }
    }

    void merge(int64_t batch) const {
        Queries queries{};
        const int count = gather(batch, queries);
        for (int q = 0; q < count; ++q) {
            for (int64_t part = 0; part < parts_; ++part) {
                const float* result = resultOf(batch, part, q);
                mergeInto(workers_.kernels, queries[q], result, result[valueWidth_], valueWidth_);
            }
        }
        feedSinks(batch, queries, count);
    }

    const Workers& workers_;
    const AttentionSpace& space_;
    const AttentionRows& in_;
    int shared_;
    int group_;
    int valueWidth_;
    int batchSize_ = kMaxQueries;
    int64_t batches_ = 0;
    int64_t parts_ = 0;
};

}  // namespace

Rows takeAttentionScratch(Carver& carver, int keyWidth, int valueWidth, int threads) {
    const int64_t floats = (kMaxQueries + kBlockSlots) * (roundUp(keyWidth, 32) + roundUp(valueWidth, 32));
    return carver.takeRows(threads, static_cast<int>(floats));
}

AttentionSpace::AttentionSpace(Carver& carver, int keyWidth, int valueWidth, int threads)
    : scratch(takeAttentionScratch(carver, keyWidth, valueWidth, threads)),
      parts(carver.takeRows(mostParts(threads) * kMaxQueries, valueWidth + 1)) {}

void attend(const Workers& workers, const AttentionSpace& space, const AttentionRows& attention) {
    AttentionJob(workers, space, attention).run();
}

Query queryOf(const Step& step, int row, const Scoring& scoring, const float* values, float* out) {
    return {values,         out,         scoring.firstSlotSeenFrom(step.slot(row)), step.lastSlotSeenBy(row, scoring),
            step.gain(row), kNothingSeen};
}

void mergeInto(const Kernels& kernels, Query& sum, const float* part, float partLogTotal, int width) {
    if (sum.logTotal == kNothingSeen) {
        std::copy_n(part, width, sum.out);
        sum.logTotal = partLogTotal;
        return;
    }
    const float larger = std::max(sum.logTotal, partLogTotal);
    const float old = std::exp(sum.logTotal - larger);
    const float added = std::exp(partLogTotal - larger);
    kernels.scale(sum.out, old / (old + added), 0, width, sum.out);
    kernels.addScaled(part, added / (old + added), width, sum.out);
    sum.logTotal = larger + std::log(old + added);
}

}  // namespace dray::cpu
