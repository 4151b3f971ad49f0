// Attention a block of keys at a time, with a running softmax.

#include "inference/backends/cpu/kernels/float_tile.h"

namespace dray::cpu::DRAY_ISA {
namespace {

constexpr float kHidden = -__builtin_inff();

int padded(int width) { return (width + kStripLanes - 1) / kStripLanes * kStripLanes; }

const std::byte* rowOf(const CachedHead& head, int slot) {
    return head.data + slot / kPageSlots % head.ringPages * head.pageBytes + slot % kPageSlots * head.rowBytes;
}

DRAY_INLINE void widenRow(const CachedHead& head, const std::byte* row, float* out) {
    if (head.format == Format::F32) {
        __builtin_memcpy(out, row, sizeof(float) * head.width);
    } else if (head.format == Format::Q8_0) {
        for (int at = 0; at < head.width; at += 32, row += 34) {
            const Floats scale = splat(loadHalves(row)[0]);
            DRAY_UNROLL
            for (int i = 0; i < 32; i += kLanes)
                store(out + at + i, toFloats(widened(load<LaneBytes>(row + 2 + i))) * scale);
        }
    } else {
        int at = 0;
        for (const int width = head.width; at + kLanes <= width; at += kLanes)
            store(out + at, loadHalves(row + 2 * at));
        if (at < head.width) {
            uint16_t rest[kLanes] = {};
            __builtin_memcpy(rest, row + 2 * at, 2 * static_cast<size_t>(head.width - at));
            store(out + at, loadHalves(rest));
        }
    }
    for (int at = head.width; at % kStripLanes != 0; ++at) out[at] = 0;
}

// A block of keys and values as floats. In a latent cache, a value is the first part of its key.
struct Block {
    explicit Block(const AttentionTask& task)
        : shared(task.keys.data == task.values.data),
          keyStride(padded(task.keys.width)),
          mixedStride(padded(task.values.width)),
          valueStride(shared ? keyStride : mixedStride),
          keys(task.scratch + kMaxQueries * (keyStride + mixedStride)),
          values(shared ? keys : keys + kBlockSlots * keyStride) {}

    // Moves on to the next slots, if there are any.
    bool advance(const AttentionTask& task) {
        if (task.stopped(task.stop)) return false;
        first = count == 0 ? task.firstSlot : first + count;
        count = min(kBlockSlots, task.endSlot - first);
        for (int i = 0; i < count; ++i) {
            widenRow(task.keys, rowOf(task.keys, first + i), keys + i * keyStride);
            if (!shared) widenRow(task.values, rowOf(task.values, first + i), values + i * valueStride);
        }
        return count > 0;
    }

    // Asks for one part of the next block. Spread between other work, the requests do not stall it.
    void prefetchNext(const AttentionTask& task, int part, int parts) const {
        const int end = min(first + count + kBlockSlots * (part + 1) / parts, task.endSlot);
        for (int slot = first + count + kBlockSlots * part / parts; slot < end; ++slot) {
            prefetch(rowOf(task.keys, slot), static_cast<int>(task.keys.rowBytes));
            if (!shared) prefetch(rowOf(task.values, slot), static_cast<int>(task.values.rowBytes));
        }
    }

    bool shared;
    int keyStride;
    int mixedStride;
    int valueStride;
    float* keys;
    float* values;
    int first = 0;
    int count = 0;
};

// Turns scores into shares. A lane belongs to one query, and so do those that lie multiples of kQueries from it.
template <int kQueries>
struct Softmax {
    static constexpr int kKeys = kLanes / kQueries;  // in a vector

    Ints firstSlot = {};
    Ints lastSlot = Ints{} - 1;
    Floats largest = splat(kNothingSeen);
    Floats total = {};
    Floats gain = {};

    void place(int index, const Query& query, int endSlot) {
        for (int lane = index; lane < kLanes; lane += kQueries) {
            firstSlot[lane] = query.firstSlot;
            lastSlot[lane] = min(query.lastSlot, endSlot - 1);
            gain[lane] = query.gain;
        }
    }

    // Takes a block's scores, which `scoreAt` gives by vector. Returns how much earlier sums fade.
    template <typename ScoreAt>
    DRAY_INLINE Floats weigh(const Block& block, float cap, ScoreAt scoreAt) {
        const int vectors = (block.count + kKeys - 1) / kKeys;
        const Ints partial =
            (block.first < firstSlot) | (block.first + vectors * kKeys - 1 > lastSlot) | (gain != 1.0F);
        if (cap > 0 || sumOf(partial) != 0) {
            for (int i = 0; i < vectors; ++i) {
                const Ints slot = block.first + i * kKeys + kLaneIndex / kQueries;
                const Floats score = (cap > 0 ? capped(scoreAt(i), cap) : scoreAt(i)) * gain;
                scoreAt(i) = ((slot - firstSlot) | (lastSlot - slot)) >= 0 ? score : splat(kHidden);
            }
        }
        Floats high = largest;
        DRAY_UNROLL_HOT(4)
        for (int i = 0; i < vectors; ++i) high = max(high, scoreAt(i));
        high = largestAcross<kQueries>(high);
        const Floats fade = exponential(largest - high);
        largest = high;
        Floats sum = total * fade;
        for (int i = 0; i < vectors; ++i) sum += scoreAt(i) = exponential(scoreAt(i) - high);
        total = sum;
        return fade;
    }

    void finish(int index, Query& query, const float* mixed, int stride, int width) const {
        const float sum = sumAcross<kQueries>(total)[index];
        const float inverse = sum == 0 ? 0 : 1 / sum;
        for (int i = 0; i < width; ++i) query.out[i] = mixed[i * stride] * inverse;
        query.logTotal = sum == 0 ? kNothingSeen : largest[index] + __builtin_logf(sum);
    }
};

// ---- Few queries, as in a reply: the lanes run along a head, and a team of queries shares each load of the cache.

template <int kTeam>
void attendTeam(const AttentionTask& task, const Block& block, int team, int teams, const float* queries,
                Softmax<kTeam>& softmax, float* mixed) {
    constexpr int kKeys = Softmax<kTeam>::kKeys;
    const int stride = block.keyStride;
    Floats scores[kBlockSlots / kKeys];
    for (int key = 0; key < block.count; key += kKeys) {
        block.prefetchNext(task, (team * kBlockSlots + key) / kKeys, teams * kBlockSlots / kKeys);
        Floats sums[kLanes];
        const auto addColumns = [&](int at, bool first) DRAY_INLINE_LAMBDA {
            DRAY_UNROLL
            for (int i = 0; i < kLanes; ++i) {
                const auto q = load<Floats>(queries + i % kTeam * stride + at);
                const auto k = load<Floats>(block.keys + (key + i / kTeam) * stride + at);
                sums[i] = first ? q * k : multiplyAdd(q, k, sums[i]);
            }
        };
        addColumns(0, true);
        for (int at = kLanes; at < task.keys.width; at += kLanes) addColumns(at, false);
        scores[key / kKeys] = sumsOf(sums);
    }
    const Floats fade = softmax.weigh(block, task.cap, [&](int i) -> Floats& { return scores[i]; });
    for (int at = 0; at < task.values.width; at += kStripLanes) {
        const auto stripOf = [&](int q) { return reinterpret_cast<Strip*>(mixed + q * block.mixedStride + at); };
        const float* values = block.values + at;
        multiplyTile<kTeam>(
            {reinterpret_cast<const float*>(scores), 1, kTeam}, 0, block.count,
            [&](int64_t key) { return loadStrip(reinterpret_cast<const Strip*>(values + key * block.valueStride)); },
            [&](int q) { return Strip{stripOf(q)->low * fade[q], stripOf(q)->high * fade[q]}; },
            [&](int q, const Strip& sums) { storeStrip(stripOf(q), sums); });
    }
}

template <int kTeam>
void attendFew(const AttentionTask& task) {
    Block block(task);
    const int teams = (task.queryCount + kTeam - 1) / kTeam;
    float* queries = task.scratch;
    float* mixed = queries + teams * kTeam * block.keyStride;
    __builtin_memset(task.scratch, 0, sizeof(float) * teams * kTeam * (block.keyStride + block.mixedStride));

    Softmax<kTeam> softmaxes[kLanes / kTeam];
    for (int q = 0; q < task.queryCount; ++q) {
        for (int at = 0; at < task.keys.width; ++at)
            queries[q * block.keyStride + at] = task.queries[q].values[at] * task.scale;
        softmaxes[q / kTeam].place(q % kTeam, task.queries[q], task.endSlot);
    }
    while (block.advance(task)) {
        for (int team = 0; team < teams; ++team) {
            attendTeam(task, block, team, teams, queries + team * kTeam * block.keyStride, softmaxes[team],
                       mixed + team * kTeam * block.mixedStride);
        }
    }
    for (int q = 0; q < task.queryCount; ++q)
        softmaxes[q / kTeam].finish(q % kTeam, task.queries[q], mixed + q * block.mixedStride, 1, task.values.width);
}

// ---- Many queries, as in a prompt: a lane is a query, so both steps are matrix products.

void attendStrip(const AttentionTask& task, const Block& block, const Strip* queries, Softmax<kLanes>* softmaxes,
                 Strip* mixed) {
    Strip scores[kBlockSlots];
    multiplyStrip(
        {block.keys, block.keyStride, 1}, 0, block.count, task.keys.width,
        [=](int64_t at) { return loadStrip(queries + at); }, [](int /*key*/) { return Strip{}; },
        [&](int key, const Strip& sums) { storeStrip(scores + key, sums); });
    const Strip fade = {softmaxes[0].weigh(block, task.cap, [&](int key) -> Floats& { return scores[key].low; }),
                        softmaxes[1].weigh(block, task.cap, [&](int key) -> Floats& { return scores[key].high; })};
    multiplyStrip(
        {block.values, 1, block.valueStride}, 0, task.values.width, block.count,
        [&](int64_t key) { return loadStrip(scores + key); },
        [&](int at) { return Strip{mixed[at].low * fade.low, mixed[at].high * fade.high}; },
        [=](int at, const Strip& sums) { storeStrip(mixed + at, sums); });
}

void attendMany(const AttentionTask& task) {
    Block block(task);
    const int strips = (task.queryCount + kStripLanes - 1) / kStripLanes;
    auto* queries = reinterpret_cast<Strip*>(task.scratch);
    Strip* mixed = queries + strips * block.keyStride;
    __builtin_memset(task.scratch, 0, sizeof(Strip) * strips * (block.keyStride + block.mixedStride));
    const auto laneOf = [](Strip* all, int stride, int q) {
        return reinterpret_cast<float*>(all + q / kStripLanes * stride) + q % kStripLanes;
    };

    Softmax<kLanes> softmaxes[kMaxQueries / kLanes];
    for (int q = 0; q < task.queryCount; ++q) {
        const Query& query = task.queries[q];
        float* lane = laneOf(queries, block.keyStride, q);
        for (int at = 0; at < task.keys.width; ++at) lane[at * kStripLanes] = query.values[at] * task.scale;
        softmaxes[q / kLanes].place(q % kLanes, query, task.endSlot);
    }
    while (block.advance(task)) {
        for (int strip = 0; strip < strips; ++strip) {
            block.prefetchNext(task, strip, strips);
            attendStrip(task, block, queries + strip * block.keyStride, softmaxes + 2 * strip,
                        mixed + strip * block.mixedStride);
        }
    }
    for (int q = 0; q < task.queryCount; ++q) {
        softmaxes[q / kLanes].finish(q % kLanes, task.queries[q], laneOf(mixed, block.mixedStride, q), kStripLanes,
                                     task.values.width);
    }
}

}  // namespace

void attend(const AttentionTask& task) {
    if (task.queryCount > kLanes) return attendMany(task);
    task.queryCount > 2 ? attendFew<4>(task) : attendFew<2>(task);
}

}  // namespace dray::cpu::DRAY_ISA
