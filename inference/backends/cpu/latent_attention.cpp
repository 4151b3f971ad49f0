// Two ways to the same result. Absorbing moves the queries into the latent space, which is cheap for a few
// tokens. Expanding rebuilds each head's keys and values, which makes every score about three times cheaper.

#include "inference/backends/cpu/latent_attention.h"

#include <array>

#include "inference/backends/cpu/attention.h"
#include "inference/backends/cpu/operand.h"
#include "inference/formats/weight_views.h"

namespace dray::cpu {
namespace {

constexpr int kAbsorbedRows = 16;
constexpr int kExpandedSlots = 512;

// The keys' matrices are kept as the file has them, and then transposed.
struct Matrices {
    Matrices(const Kernels& kernels, const op::LatentAttention& attention, const Weight& keys, const Weight& values,
             const std::byte* keyTiles = nullptr, const std::byte* valueTiles = nullptr)
        : toKey(keys, kernels, keyTiles),
          fromQuery(transposedShape(keys), kernels, keyTiles != nullptr ? keyTiles + toKey.bytesOfAll() : nullptr),
          toValue(values, kernels, valueTiles) {
        if (attention.keysTransposed) std::swap(toKey, fromQuery);
    }

    int rank() const { return toValue.columns(); }
    int plainWidth() const { return toKey.rows(); }
    int valueWidth() const { return toValue.rows(); }

    TiledMatrix toKey;
    TiledMatrix fromQuery;
    TiledMatrix toValue;
};

OperandSpace::Forms groupsFor(const auto&... matrices) {
    return {.groups = (matrices.kernel().quantisesActivations || ...)};
}

struct AbsorbedSpace {
    AbsorbedSpace(Carver& carver, const Matrices& matrices, int heads, int cachedWidth, int threads)
        : queries(carver.takeRows(kAbsorbedRows, heads * cachedWidth)),
          mixed(carver.takeRows(kAbsorbedRows, heads * matrices.rank())),
          plain(carver, int64_t{threads} * kAbsorbedRows, matrices.plainWidth(), groupsFor(matrices.fromQuery)),
          latent(carver, int64_t{threads} * kAbsorbedRows, matrices.rank(), groupsFor(matrices.toValue)),
          attention(carver, cachedWidth, matrices.rank(), threads) {}

    Rows queries;
    Rows mixed;
    OperandSpace plain;
    OperandSpace latent;
    AttentionSpace attention;
};

struct ExpandedSpace {
    ExpandedSpace(Carver& carver, const Matrices& matrices, int heads, int cachedWidth, int rows, int threads)
        : cached(carver.takeRows(kExpandedSlots, cachedWidth)),
          latent(carver, kExpandedSlots, matrices.rank(), groupsFor(matrices.toKey, matrices.toValue)),
          keys(carver.takeRows(int64_t{threads} * kExpandedSlots,
                               matrices.plainWidth() + cachedWidth - matrices.rank())),
          values(carver.takeRows(int64_t{threads} * kExpandedSlots, matrices.valueWidth())),
          results(carver.takeRows(int64_t{threads} * kMaxQueries, matrices.valueWidth())),
          logTotals(carver.takeRows(heads, rows)),
          scratch(takeAttentionScratch(carver, keys.width, values.width, threads)) {}

    Rows cached;
    OperandSpace latent;
    Rows keys;
    Rows values;
    Rows results;
    Rows logTotals;
    Rows scratch;
};

class LatentJob {
public:
    LatentJob(const Workers& workers, const op::LatentAttention& attention, const Step& step)
        : workers_(workers),
          attention_(attention),
          step_(step),
          matrices_(workers.kernels, attention, step.weight(attention.keys), step.weight(attention.values),
                    step.matrix(attention.keys), step.matrix(attention.values)),
          cache_(step.cache(attention.cache)),
          turned_(cache_.layout.width - matrices_.rank()) {}

    // Counts multiplications per head. Those by the matrices are mostly of integers, and about half the price.
    bool expandingIsCheaper() const {
        const double rows = step_.rows();
        const double earlier = step_.slot(0);
        const double expanded = matrices_.plainWidth() + matrices_.valueWidth();
        const double saving = rows * (earlier + rows / 2) * (2.0 * matrices_.rank() - expanded);
        return rows >= kAbsorbedRows && saving > earlier * matrices_.rank() * expanded / 2;
    }

    void absorb() const {
        Carver carver(workers_.workspace);
        const AbsorbedSpace space(carver, matrices_, attention_.heads, cache_.layout.width, workers_.threads());
        const int rank = matrices_.rank();
        const int plain = matrices_.plainWidth();
        for (int first = 0; first < step_.rows(); first += kAbsorbedRows) {
            const int rows = std::min(kAbsorbedRows, step_.rows() - first);
            workers_.forEach(attention_.heads, [&](int64_t head, int thread) {
                const Rows q = step_.input().part(first, head * (plain + turned_), plain);
                const Rows absorbed = space.queries.part(0, head * (rank + turned_), rank);
                multiply(matrices_.fromQuery[head], 0,
                         space.plain.of(workers_.kernels, q, thread * kAbsorbedRows, rows), absorbed);
                for (int row = 0; row < rows; ++row) std::copy_n(q[row] + plain, turned_, absorbed[row] + rank);
            });
            attend(
                workers_, space.attention,
                {step_, first, rows, attention_.heads, attention_.scoring, space.queries, space.mixed, cache_, cache_});
            workers_.forEach(attention_.heads, [&](int64_t head, int thread) {
                const Rows mixed = space.mixed.part(0, head * rank, rank);
                multiply(matrices_.toValue[head], 0,
                         space.latent.of(workers_.kernels, mixed, thread * kAbsorbedRows, rows),
                         step_.output().part(first, head * matrices_.valueWidth(), matrices_.valueWidth()));
            });
        }
    }

    void expand() const {
        Carver carver(workers_.workspace);
        const ExpandedSpace space(carver, matrices_, attention_.heads, cache_.layout.width, step_.rows(),
                                  workers_.threads());
        for (int head = 0; head < attention_.heads; ++head) std::ranges::fill(space.logTotals.span(head), kNothingSeen);
        const int end = step_.slot(step_.rows());
        for (int first = 0; first < end; first += kExpandedSlots) {
            const Pieces blocks(std::min(kExpandedSlots, end - first), kMaxProductTokens);
            workers_.forEach(blocks.count, [&](int64_t block, int /*thread*/) {
                const int at = blocks.first(block);
                for (int slot = at; slot < at + blocks.sizeOf(block); ++slot) {
                    decode(cache_.layout.format, cache_.at(first + slot, 0), space.cached.span(slot));
                }
                space.latent.of(workers_.kernels, space.cached.part(at, 0, matrices_.rank()), at, blocks.sizeOf(block));
            });
            workers_.forEach(attention_.heads, [&](int64_t head, int thread) {
                expandHead(space, blocks, head, thread);
                attendExpanded(space, first, blocks.total, head, thread);
            });
        }
    }

private:
    void expandHead(const ExpandedSpace& space, const Pieces& blocks, int64_t head, int thread) const {
        const int plain = matrices_.plainWidth();
        const Rows keys = space.keys.part(thread * kExpandedSlots, 0, plain);
        const Rows values = space.values.part(thread * kExpandedSlots, 0, space.values.width);
        for (int block = 0; block < blocks.count; ++block) {
            const int at = blocks.first(block);
            const Operand latent =
                space.latent.again(space.cached.part(at, 0, matrices_.rank()), at, blocks.sizeOf(block));
            multiply(matrices_.toKey[head], 0, latent, keys.part(at, 0, plain));
            multiply(matrices_.toValue[head], 0, latent, values.part(at, 0, values.width));
        }
        for (int slot = 0; slot < blocks.total; ++slot)
            std::copy_n(space.cached[slot] + matrices_.rank(), turned_, keys[slot] + plain);
    }

    // The expanded rows start at `firstSlot`, and the kernel counts slots from there.
    void attendExpanded(const ExpandedSpace& space, int firstSlot, int slots, int64_t head, int thread) const {
        const auto headOf = [&](const Rows& rows) {
            const auto rowBytes = static_cast<int64_t>(rows.stride * sizeof(float));
            return CachedHead{reinterpret_cast<const std::byte*>(rows[thread * kExpandedSlots]),
                              Format::F32,
                              rows.width,
                              rowBytes,
                              kPageSlots * rowBytes,
                              CacheLayout::kEndless};
        };
        std::array<Query, kMaxQueries> queries;
        for (int first = std::max(0, firstSlot - step_.slot(0)); first < step_.rows(); first += kMaxQueries) {
            const int count = std::min(kMaxQueries, step_.rows() - first);
            for (int q = 0; q < count; ++q) {
                queries[q] =
                    queryOf(step_, first + q, attention_.scoring, step_.input()[first + q] + head * space.keys.width,
                            space.results[thread * kMaxQueries + q]);
                queries[q].firstSlot -= firstSlot;
                queries[q].lastSlot -= firstSlot;
            }
            workers_.kernels.attend({.queries = queries.data(),
                                     .queryCount = count,
                                     .keys = headOf(space.keys),
                                     .values = headOf(space.values),
                                     .firstSlot = 0,
                                     .endSlot = std::min(slots, queries[count - 1].lastSlot + 1),
                                     .scale = attention_.scoring.scale,
                                     .cap = attention_.scoring.cap,
                                     .stopped = isStopped,
                                     .stop = &workers_.stop,
                                     .scratch = space.scratch[thread]});
            for (int q = 0; q < count; ++q) {
                float& logTotal = space.logTotals[head][first + q];
                Query sum{.out = step_.output()[first + q] + head * space.values.width, .logTotal = logTotal};
                mergeInto(workers_.kernels, sum, queries[q].out, queries[q].logTotal, space.values.width);
                logTotal = sum.logTotal;
            }
        }
    }

    const Workers& workers_;
    const op::LatentAttention& attention_;
    const Step& step_;
    Matrices matrices_;
    HostCache cache_;
    int turned_;
};

}  // namespace

uint64_t latentAttentionWorkspace(const Kernels& kernels, const Segment& segment, const op::LatentAttention& attention,
                                  int threads) {
    const Graph& graph = *segment.graph;
    const Matrices matrices(kernels, attention, graph.weights()[attention.keys].weight,
                            graph.weights()[attention.values].weight);
    const int cachedWidth = graph.caches()[attention.cache].width;
    Carver absorbing;
    Carver expanding;
    const AbsorbedSpace absorbed(absorbing, matrices, attention.heads, cachedWidth, threads);
    const ExpandedSpace expanded(expanding, matrices, attention.heads, cachedWidth, segment.maxRows, threads);
    return std::max(absorbing.used(), expanding.used());
}

void attendLatently(const Workers& workers, const op::LatentAttention& attention, const Step& step) {
    const LatentJob job(workers, attention, step);
    job.expandingIsCheaper() ? job.expand() : job.absorb();
}

}  // namespace dray::cpu
