// Attention a block of keys at a time, with a running softmax.

#include "inference/backends/cpu/kernels/float_tile.h"

namespace dray::cpu::DRAY_ISA {
namespace {

constexpr float kHidden = -__builtin_inff();
constexpr Ints kLaneIndex = {0, 1, 2, 3, 4, 5, 6, 7};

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
            for (int i = 0; i < 32; i += kLanes) store(out + at + i, toFloats(loadSignedBytes(row + 2 + i)) * scale);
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
    for (int at = head.width; at % kLanes != 0; ++at) out[at] = 0;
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

DRAY_INLINE Floats adjusted(Floats score, float cap, Floats gain) {
    return (cap > 0 ? capped(score, cap) : score) * gain;
}

void finish(Query& query, const float* mixed, int stride, int width, float largest, float total) {
    const float inverse = total == 0 ? 0 : 1 / total;
    for (int i = 0; i < width; ++i) query.out[i] = mixed[i * stride] * inverse;
    query.logTotal = total == 0 ? kNothingSeen : largest + __builtin_logf(total);
}

// ---- Few queries, as in a reply: the lanes run along a head.

void scoreOne(const AttentionTask& task, const Query& query, const Block& block, Floats* scores) {
    const int width = task.keys.width;
    for (int key = 0; key < block.count; key += kLanes) {
        Floats sums[kLanes] = {};
        for (int at = 0; at < width; at += kLanes) {
            const Floats q = loadFirst(query.values + at, width - at);
            DRAY_UNROLL
            for (int i = 0; i < kLanes; ++i) {
                sums[i] = multiplyAdd(q, load<Floats>(block.keys + (key + i) * block.keyStride + at), sums[i]);
            }
        }
        const Ints slots = kLaneIndex + block.first + key;
        const int last = min(query.lastSlot, block.first + block.count - 1);
        const Floats score = adjusted(sumsOf(sums) * task.scale, task.cap, splat(query.gain));
        *scores++ = ((slots >= query.firstSlot) & (slots <= last)) ? score : splat(kHidden);
    }
}

template <int kVectors>
DRAY_INLINE void mixColumns(const Block& block, int at, const float* shares, Floats fade, float* mixed) {
    Floats sums[kVectors];
    DRAY_UNROLL
    for (int i = 0; i < kVectors; ++i) sums[i] = load<Floats>(mixed + at + i * kLanes) * fade;
    for (int key = 0; key < block.count; ++key) {
        const float* value = block.values + key * block.valueStride + at;
        DRAY_UNROLL
        for (int i = 0; i < kVectors; ++i)
            sums[i] = multiplyAdd(splat(shares[key]), load<Floats>(value + i * kLanes), sums[i]);
    }
    DRAY_UNROLL
    for (int i = 0; i < kVectors; ++i) store(mixed + at + i * kLanes, sums[i]);
}

void attendFew(const AttentionTask& task) {
    Block block(task);
    const int width = task.values.width;
    float largest[kLanes];
    Floats totals[kLanes] = {};
    for (float& value : largest) value = kNothingSeen;
    __builtin_memset(task.scratch, 0, sizeof(float) * task.queryCount * block.mixedStride);

    while (block.advance(task)) {
        const int vectors = (block.count + kLanes - 1) / kLanes;
        for (int q = 0; q < task.queryCount; ++q) {
            block.prefetchNext(task, 2 * q, 2 * task.queryCount);
            Floats scores[kBlockSlots / kLanes];
            scoreOne(task, task.queries[q], block, scores);
            Floats highs = splat(largest[q]);
            for (int i = 0; i < vectors; ++i) highs = max(highs, scores[i]);
            const float high = largestOf(highs);
            const Floats fade = exponential(splat(largest[q] - high));
            largest[q] = high;
            totals[q] *= fade;
            float shares[kBlockSlots];
            for (int i = 0; i < vectors; ++i) {
                const Floats share = exponential(scores[i] - high);
                totals[q] += share;
                store(shares + i * kLanes, share);
            }

            block.prefetchNext(task, 2 * q + 1, 2 * task.queryCount);
            float* mixed = task.scratch + q * block.mixedStride;
            int at = 0;
            for (; at + 8 * kLanes <= width; at += 8 * kLanes) mixColumns<8>(block, at, shares, fade, mixed);
            for (; at < width; at += kLanes) mixColumns<1>(block, at, shares, fade, mixed);
        }
    }
    for (int q = 0; q < task.queryCount; ++q) {
        finish(task.queries[q], task.scratch + q * block.mixedStride, 1, width, largest[q], sumOf(totals[q]));
    }
}

// ---- Many queries, as in a prompt: a lane is a query, so both steps are matrix products.

struct QueryLanes {
    Ints firstSlot = {};
    Ints lastSlot = Ints{} - 1;
    Floats largest = splat(kNothingSeen);
    Floats total = {};
    Floats gain = {};

    // Turns the block's scores, in one half of each strip, into shares. Returns how much earlier sums fade.
    DRAY_INLINE Floats weigh(const Block& block, float cap, Strip* scores, Floats Strip::* half) {
        Floats high = largest;
        const Ints partial = (block.first < firstSlot) | (block.first + block.count - 1 > lastSlot) | (gain != 1.0F);
        if (cap > 0 || sumOf(partial) != 0) {
            for (int key = 0; key < block.count; ++key) {
                const int slot = block.first + key;
                Floats& score = scores[key].*half;
                score = ((slot >= firstSlot) & (slot <= lastSlot)) ? adjusted(score, cap, gain) : splat(kHidden);
            }
        }
        DRAY_UNROLL_HOT(4)
        for (int key = 0; key < block.count; ++key) high = max(high, scores[key].*half);
        const Floats fade = exponential(largest - high);
        largest = high;
        Floats sum = total * fade;
        for (int key = 0; key < block.count; ++key) sum += scores[key].*half = exponential(scores[key].*half - high);
        total = sum;
        return fade;
    }
};

void attendStrip(const AttentionTask& task, const Block& block, const Strip* queries, QueryLanes* lanes, Strip* mixed) {
    Strip scores[kBlockSlots];
    multiplyStrip(
        {block.keys, block.keyStride, 1}, block.count, task.keys.width,
        [=](int64_t at) { return loadStrip(queries + at); }, [](int /*key*/) { return Strip{}; },
        [&](int key, const Strip& sums) { storeStrip(scores + key, sums); });
    const Strip fade = {lanes[0].weigh(block, task.cap, scores, &Strip::low),
                        lanes[1].weigh(block, task.cap, scores, &Strip::high)};
    multiplyStrip(
        {block.values, 1, block.valueStride}, task.values.width, block.count,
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

    QueryLanes lanes[kMaxQueries / kLanes];
    for (int q = 0; q < task.queryCount; ++q) {
        const Query& query = task.queries[q];
        float* lane = laneOf(queries, block.keyStride, q);
        for (int at = 0; at < task.keys.width; ++at) lane[at * kStripLanes] = query.values[at] * task.scale;
        lanes[q / kLanes].firstSlot[q % kLanes] = query.firstSlot;
        lanes[q / kLanes].lastSlot[q % kLanes] = query.lastSlot;
        lanes[q / kLanes].gain[q % kLanes] = query.gain;
    }
    while (block.advance(task)) {
        for (int strip = 0; strip < strips; ++strip) {
            block.prefetchNext(task, strip, strips);
            attendStrip(task, block, queries + strip * block.keyStride, lanes + 2 * strip,
                        mixed + strip * block.mixedStride);
        }
    }
    for (int q = 0; q < task.queryCount; ++q) {
        const QueryLanes& state = lanes[q / kLanes];
        finish(task.queries[q], laneOf(mixed, block.mixedStride, q), kStripLanes, task.values.width,
               state.largest[q % kLanes], state.total[q % kLanes]);
    }
}

}  // namespace

void attend(const AttentionTask& task) { task.queryCount <= kLanes ? attendFew(task) : attendMany(task); }

}  // namespace dray::cpu::DRAY_ISA
