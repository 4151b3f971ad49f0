// Attention a block of keys at a time, with a running softmax.

#include "inference/backends/cpu/kernels/float_tile.h"

namespace dray::cpu::DRAY_ISA {
namespace {

constexpr float kHidden = -__builtin_inff();

int padded(int width) { return (width + kStripLanes - 1) / kStripLanes * kStripLanes; }

const std::byte* rowOf(const CachedHead& head, int slot) {
    return head.data + slot / kPageSlots % head.ringPages * head.pageBytes + slot % kPageSlots * head.rowBytes;
}

void widenRows(CachedHead head, const std::byte* rows, int count, float* out, int stride) {
    const auto forEachRow = [&](auto widen) DRAY_INLINE_LAMBDA {
        for (int i = 0; i < count; ++i, rows += head.rowBytes, out += stride) {
            if (head.width % kStripLanes != 0)
                storeStrip(reinterpret_cast<Strip*>(out + padded(head.width)) - 1, Strip{});
            widen(rows, head.width);
        }
    };
    if (head.format == Format::F32) {
        forEachRow([&](const std::byte* row, int width) { __builtin_memcpy(out, row, sizeof(float) * width); });
    } else if (head.format == Format::Q8_0) {
        forEachRow([&](const std::byte* row, int width) {
            for (int at = 0; at < width; at += 32, row += 34) {
                const Floats scale = splat(loadHalves(row)[0]);
                DRAY_UNROLL
                for (int i = 0; i < 32; i += kLanes)
                    store(out + at + i, toFloats(widened(load<LaneBytes>(row + 2 + i))) * scale);
            }
        });
    } else {
        forEachRow([&](const std::byte* row, int width) {
            int at = 0;
            for (; at + kStripLanes <= width; at += kStripLanes)
                storeStrip(reinterpret_cast<Strip*>(out + at),
                           {loadHalves(row + 2 * at), loadHalves(row + 2 * (at + kLanes))});
            if (at == width) return;
            uint16_t rest[kStripLanes] = {};
            __builtin_memcpy(rest, row + 2 * at, 2 * static_cast<size_t>(width - at));
            storeStrip(reinterpret_cast<Strip*>(out + at), {loadHalves(rest), loadHalves(rest + kLanes)});
        });
    }
}

// Bytes that will be read soon.
struct Upcoming {
    const std::byte* data = nullptr;
    int64_t bytes = 0;

    DRAY_INLINE void request(int lines) {
        for (; lines > 0 && bytes > 0; --lines, data += kLineBytes, bytes -= kLineBytes) __builtin_prefetch(data);
    }
    // How many lines each of so many requests should take.
    int shareOf(int requests) const { return static_cast<int>((bytes / kLineBytes + requests) / requests); }
};

// A block of keys and values as floats. In a latent cache, a value is the first part of its key.
struct Block {
    explicit Block(const AttentionTask& task)
        : shared(task.keys.data == task.values.data),
          keyStride(padded(task.keys.width)),
          mixedStride(padded(task.values.width)),
          valueStride(shared ? keyStride : mixedStride),
          keys(task.scratch + kMaxQueries * (keyStride + mixedStride)),
          values(shared ? keys : keys + kBlockSlots * keyStride) {}

    // Moves on to the next slots, if there are any. A block never crosses a page, so its rows are adjacent.
    bool advance(const AttentionTask& task) {
        first = count == 0 ? task.firstSlot : first + count;
        count = min(kBlockSlots - first % kBlockSlots, task.endSlot - first);
        if (count <= 0 || task.stopped(task.stop)) return false;
        const int later = min(kBlockSlots, task.endSlot - first - count);
        nextKeys = {rowOf(task.keys, first + count), later * task.keys.rowBytes};
        nextValues = {rowOf(task.values, first + count), shared ? 0 : later * task.values.rowBytes};
        widenRows(task.keys, rowOf(task.keys, first), count, keys, keyStride);
        if (!shared) widenRows(task.values, rowOf(task.values, first), count, values, valueStride);
        return true;
    }

    // Asks for some lines of the next block. Spread between other work, the requests do not stall it.
    DRAY_INLINE void prefetchNext(int lines) {
        nextKeys.request(lines);
        nextValues.request(lines);
    }

    Upcoming nextKeys;
    Upcoming nextValues;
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

    void place(int index, const Query& query) {
        for (int lane = index; lane < kLanes; lane += kQueries) {
            firstSlot[lane] = query.firstSlot;
            lastSlot[lane] = query.lastSlot;
            gain[lane] = query.gain;
        }
    }

    // Takes a block's scores, which `scoreAt` gives by vector. Returns how much earlier sums fade.
    template <typename ScoreAt>
    DRAY_INLINE Floats weigh(const Block& block, float cap, ScoreAt scoreAt) {
        const int vectors = (block.count + kKeys - 1) / kKeys;
        const Ints last = min(lastSlot, Ints{} + (block.first + block.count - 1));
        const Ints partial = (block.first < firstSlot) | (block.first + vectors * kKeys - 1 > last) | (gain != 1.0F);
        if (cap > 0 || sumOf(partial) != 0) {
            for (int i = 0; i < vectors; ++i) {
                const Ints slot = block.first + i * kKeys + kLaneIndex / kQueries;
                const Floats score = (cap > 0 ? capped(scoreAt(i), cap) : scoreAt(i)) * gain;
                scoreAt(i) = ((slot - firstSlot) | (last - slot)) >= 0 ? score : splat(kHidden);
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
void attendTeam(const AttentionTask& task, Block& block, int lines, const float* queries, Softmax<kTeam>& softmax,
                float* mixed) {
    constexpr int kKeys = Softmax<kTeam>::kKeys;
    const int stride = block.keyStride;
    Floats scores[kBlockSlots / kKeys];
    for (int key = 0; key < block.count; key += kKeys) {
        block.prefetchNext(lines);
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
        block.prefetchNext(2 * lines);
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
        softmaxes[q / kTeam].place(q % kTeam, task.queries[q]);
    }
    while (block.advance(task)) {
        const int lines =
            block.nextKeys.shareOf(teams * (kBlockSlots * kTeam / kLanes + 2 * block.mixedStride / kStripLanes));
        for (int team = 0; team < teams; ++team) {
            attendTeam(task, block, lines, queries + team * kTeam * block.keyStride, softmaxes[team],
                       mixed + team * kTeam * block.mixedStride);
        }
    }
    for (int q = 0; q < task.queryCount; ++q)
        softmaxes[q / kTeam].finish(q % kTeam, task.queries[q], mixed + q * block.mixedStride, 1, task.values.width);
}

// ---- Many queries, as in a prompt: a lane is a query, so both steps are matrix products.

void attendStrip(const AttentionTask& task, Block& block, int lines, const Strip* queries, Softmax<kLanes>* softmaxes,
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
        [&](int at, const Strip& sums) DRAY_INLINE_LAMBDA {
            storeStrip(mixed + at, sums);
            if (at % kTileHeight == 0) block.prefetchNext(lines);
        });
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
        softmaxes[q / kLanes].place(q % kLanes, query);
    }
    while (block.advance(task)) {
        const int lines = block.nextKeys.shareOf(strips * task.values.width / kTileHeight + 1);
        for (int strip = 0; strip < strips; ++strip) {
            attendStrip(task, block, lines, queries + strip * block.keyStride, softmaxes + 2 * strip,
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
