#version 460
#extension GL_GOOGLE_include_directive : require
// Attention with a running softmax. A workgroup takes QUERIES queries that share a head of keys, and a part of the
// slots, a page at a time. Latent attention is the case of one such head, whose values are the start of its keys.
#include "include/memory.glsl"
#include "include/numbers.glsl"
#include "include/cache.glsl"
#include "include/parts.glsl"

const uint kThreads = 128;
layout(local_size_x = kThreads) in;

layout(constant_id = 1) const uint QUERIES = 1;  // a power of two, up to 16
layout(constant_id = 2) const uint HEADS = 1;
layout(constant_id = 3) const uint CACHE_HEADS = 1;
layout(constant_id = 4) const uint KEY_WIDTH = 8;
layout(constant_id = 5) const uint KEY_BYTES = 16;
layout(constant_id = 6) const bool QUANTISED_KEYS = false;
layout(constant_id = 7) const uint VALUE_WIDTH = 8;
layout(constant_id = 8) const uint VALUE_BYTES = 16;
layout(constant_id = 9) const bool QUANTISED_VALUES = false;
layout(constant_id = 10) const uint LANES = 8;  // threads that share out a value, four numbers each
layout(constant_id = 11) const uint SPLIT = 8;  // a query's numbers from here on are in `rest`
layout(constant_id = 12) const uint REST_HEAD_STRIDE = 0;
layout(constant_id = 13) const bool SEES_AHEAD = false;

ARGUMENTS(Pointer queries; uint queriesStride; Pointer rest; uint restStride; Pointer gains; uint gainsStride;
          Pointer keys; Pointer values; Pointer firstSlot; Pointer sinks; uint keysRing; uint valuesRing;
          uint firstRow; uint tokens; uint window; uint mostParts; float scale; float cap;
          // Each part's result, as if its slots were all, in a row for each part of each token.
          Pointer target; uint targetStride;
          Pointer logTotals;);  // for merging, if there are several parts

const uint SHARING = HEADS / CACHE_HEADS;
const uint KEY_EIGHTS = DIVIDE_UP(KEY_WIDTH, 8);
const uint kPageFours = kPageSlots / 4;
const uint OWN_FOURS = DIVIDE_UP(QUERIES * kPageFours, kThreads);
// Two slots to a thread halve the reads of shared memory, which would otherwise set the pace.
const uint OWN_SLOTS = QUERIES >= 8 ? 2 : 1;
const uint OWN_QUERIES = QUERIES / OWN_SLOTS;
// With few queries there is little to do while a load is under way, so more go at once.
const uint LOADS = QUERIES >= 16 ? 1 : QUERIES >= 8 ? 2 : 4;
const uint VALUE_BLOCKS = DIVIDE_UP(VALUE_WIDTH, 4 * LANES);

shared vec4 queries[2 * KEY_EIGHTS][QUERIES];
shared float halfScores[kThreads][QUERIES | 1];  // the padding spreads rows over the memory's banks
shared vec4 shares[kPageFours][QUERIES];
shared uint largest[QUERIES];
shared float fading[QUERIES];
shared vec4 slices[kThreads];

vec4 cachedFour(Pointer row, uint first, uint width, uint rowBytes, bool quantised) {
    if (quantised) {
        Shorts block = Shorts(at(row, first / 32 * 34));
        const uint place = 1 + first % 32 / 2;
        const ivec4 pairs = ivec2(uint(block.at[place]), uint(block.at[place + 1])).xxyy;
        return vec4(pairs << ivec4(24, 16, 24, 16) >> 24) * unpackHalf2x16(uint(block.at[0])).x;
    }
    if (width % 8 == 0 && rowBytes % 8 == 0) {
        const uvec2 pairs = WordPairs(at(row)).at[first / 4];
        return vec4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y));
    }
    vec4 four = vec4(0);
    [[unroll]] for (uint i = 0; i < 4; ++i) {
        if (first + i < width) four[i] = unpackHalf2x16(uint(Shorts(at(row)).at[first + i])).x;
    }
    return four;
}

mat2x4 eightOfKey(Pointer row, uint eight) {
    if (QUANTISED_KEYS || KEY_WIDTH % 8 != 0) {
        return mat2x4(cachedFour(row, 8 * eight, KEY_WIDTH, KEY_BYTES, QUANTISED_KEYS),
                      cachedFour(row, 8 * eight + 4, KEY_WIDTH, KEY_BYTES, QUANTISED_KEYS));
    }
    const uvec4 pairs = WordQuads(at(row)).at[eight];
    return mat2x4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y), unpackHalf2x16(pairs.z), unpackHalf2x16(pairs.w));
}

// Queries are numbered by token, and then by head among those that share keys.
uint firstQuery;
uint cacheHead;
uint tokenOf(uint query) { return min((firstQuery + query) / SHARING, the.tokens - 1); }
uint headOf(uint query) { return cacheHead * SHARING + (firstQuery + query) % SHARING; }

void loadQueries(uint thread) {
    for (uint n = thread; n < QUERIES * 2 * KEY_EIGHTS; n += kThreads) {
        const uint query = n % QUERIES;
        const uint token = tokenOf(query);
        Floats start = Floats(at(the.queries, token * the.queriesStride + 4 * headOf(query) * SPLIT));
        Floats rest = Floats(at(the.rest, token * the.restStride + headOf(query) * REST_HEAD_STRIDE));
        vec4 four = vec4(0);
        [[unroll]] for (uint i = 0; i < 4; ++i) {
            const uint column = n / QUERIES * 4 + i;
            if (column < SPLIT) {
                four[i] = start.at[column];
            } else if (column < KEY_WIDTH) {
                four[i] = rest.at[column - SPLIT];
            }
        }
        queries[n / QUERIES][query] = four;
    }
}

// A thread takes a few slots, some of the queries, and every other eight numbers of their width.
void scorePage(uint thread, uint page, uint slots) {
    const uint firstSlot = thread / 2 / OWN_SLOTS * OWN_SLOTS;
    const uint firstOwn = thread / 2 % OWN_SLOTS * OWN_QUERIES;
    if (firstSlot >= slots) return;
    const Pointer keys =
        advance(the.keys, cacheOffset(page + firstSlot, cacheHead, CACHE_HEADS, KEY_BYTES, the.keysRing));
    float scores[OWN_SLOTS][OWN_QUERIES];
    [[unroll]] for (uint n = 0; n < QUERIES; ++n) scores[n / OWN_QUERIES][n % OWN_QUERIES] = 0;
    for (uint first = thread % 2; first < KEY_EIGHTS; first += 2 * LOADS) {
        mat2x4 numbers[LOADS][OWN_SLOTS];
        [[unroll]] for (uint n = 0; n < LOADS * OWN_SLOTS; ++n) {
            const uint eight = min(first + n / OWN_SLOTS * 2, KEY_EIGHTS - 1);
            numbers[n / OWN_SLOTS][n % OWN_SLOTS] = eightOfKey(advance(keys, n % OWN_SLOTS * KEY_BYTES), eight);
        }
        [[unroll]] for (uint n = 0; n < 2 * LOADS; ++n) {
            const uint eight = first + n / 2 * 2;
            if (KEY_EIGHTS % (2 * LOADS) != 0 && eight >= KEY_EIGHTS) continue;
            [[unroll]] for (uint query = 0; query < OWN_QUERIES; ++query) {
                const vec4 four = queries[2 * eight + n % 2][firstOwn + query];
                [[unroll]] for (uint i = 0; i < 4 * OWN_SLOTS; ++i) {
                    scores[i / 4][query] += numbers[n / 2][i / 4][n % 2][i % 4] * four[i % 4];
                }
            }
        }
    }
    [[unroll]] for (uint n = 0; n < QUERIES; ++n) {
        halfScores[2 * (firstSlot + n / OWN_QUERIES) + thread % 2][firstOwn + n % OWN_QUERIES] =
            scores[n / OWN_QUERIES][n % OWN_QUERIES];
    }
}

void main() {
    const uint thread = gl_LocalInvocationID.x;
    const uint runs = DIVIDE_UP(the.tokens * SHARING, QUERIES);
    // The last queries see the most, so they start first.
    firstQuery = (runs - 1 - GROUP % runs) * QUERIES;
    cacheHead = GROUP / runs % CACHE_HEADS;
    const uint firstColumn = GROUP / runs / CACHE_HEADS % VALUE_BLOCKS * 4 * LANES + thread % LANES * 4;
    const uint part = GROUP / runs / CACHE_HEADS / VALUE_BLOCKS;

    const uint baseSlot = slotOf(the.firstSlot, the.firstRow);
    const uint visible = visibleSlots(the.firstSlot, SEES_AHEAD);
    const Parts parts = partsOf(baseSlot, the.tokens, visible, the.window, the.mostParts);
    if (part >= parts.count) return;
    const uint partStart = (parts.firstPage + part * parts.pagesEach) * kPageSlots;
    const uint start = max(partStart, firstSlotSeenFrom(baseSlot + tokenOf(0), the.window) / kPageSlots * kPageSlots);
    const uint end = min(partStart + parts.pagesEach * kPageSlots, max(baseSlot + tokenOf(QUERIES - 1) + 1, visible));

    // In the softmax, a thread keeps to one query.
    const uint ownQuery = thread % QUERIES;
    const uint ownSlot = baseSlot + tokenOf(ownQuery);
    const uint lastSeen = max(ownSlot + 1, visible) - 1;
    const uint firstSeen = firstSlotSeenFrom(ownSlot, the.window);
    const float gain = factorOf(the.gains, tokenOf(ownQuery) * the.gainsStride, the.queries);
    // A sink is a score that the first part has met before it starts.
    const float sink = numberOr(kNothingSeen, the.sinks, 4 * headOf(ownQuery), the.queries);
    float peak = part == 0 ? max(sink, kNothingSeen) : kNothingSeen;
    float total = thread < QUERIES && peak > kNothingSeen ? 1 : 0;
    vec4 sums[QUERIES];
    [[unroll]] for (uint query = 0; query < QUERIES; ++query) sums[query] = vec4(0);
    if (thread < QUERIES) largest[thread] = toOrdered(peak);
    loadQueries(thread);
    barrier();

    for (uint page = start; page < end; page += kPageSlots) {
        const uint slots = min(kPageSlots, end - page);
        scorePage(thread, page, slots);
        barrier();

        vec4 scores[OWN_FOURS];
        float ownPeak = kNothingSeen;
        [[unroll]] for (uint n = 0; n < OWN_FOURS; ++n) {
            [[unroll]] for (uint i = 0; i < 4; ++i) {
                const uint slot = (thread + n * kThreads) / QUERIES * 4 + i;
                scores[n][i] = 2 * kNothingSeen;
                if (slot < slots && page + slot >= firstSeen && page + slot <= lastSeen) {
                    const float product = halfScores[2 * slot][ownQuery] + halfScores[2 * slot + 1][ownQuery];
                    scores[n][i] = gain * capped(the.scale * product, the.cap);
                }
                ownPeak = max(ownPeak, scores[n][i]);
            }
        }
        if (ownPeak > peak) atomicMax(largest[ownQuery], toOrdered(ownPeak));
        barrier();

        const float fade = exp(peak - fromOrdered(largest[ownQuery]));
        peak = fromOrdered(largest[ownQuery]);
        total *= fade;
        if (thread < QUERIES) fading[thread] = fade;
        [[unroll]] for (uint n = 0; n < OWN_FOURS; ++n) {
            const uint four = (thread + n * kThreads) / QUERIES;
            const vec4 share = exp(scores[n] - peak);
            total += dot(share, vec4(1));
            if (four < kPageFours) shares[four][ownQuery] = share;
        }
        barrier();

        [[unroll]] for (uint query = 0; query < QUERIES; ++query) sums[query] *= fading[query];
        const Pointer values =
            advance(the.values, cacheOffset(page, cacheHead, CACHE_HEADS, VALUE_BYTES, the.valuesRing));
        for (uint four = thread / LANES; 4 * four < slots && firstColumn < VALUE_WIDTH; four += kThreads / LANES) {
            // Slots that nothing was written to may hold NaN, which a share of 0 would not cancel.
            vec4 numbers[4];
            [[unroll]] for (uint i = 0; i < 4; ++i) {
                const Pointer row = advance(values, min(4 * four + i, slots - 1) * VALUE_BYTES);
                numbers[i] = cachedFour(row, firstColumn, VALUE_WIDTH, VALUE_BYTES, QUANTISED_VALUES);
            }
            [[unroll]] for (uint query = 0; query < QUERIES; ++query) {
                const vec4 share = shares[four][query];
                [[unroll]] for (uint i = 0; i < 4; ++i) sums[query] += numbers[i] * share[i];
            }
        }
    }

    // Each query's total, and then each of its sums, is spread over the threads.
    halfScores[thread][0] = total;
    barrier();
    if (thread < QUERIES) {
        for (uint other = thread + QUERIES; other < kThreads; other += QUERIES) total += halfScores[other][0];
        fading[thread] = total == 0 ? 0 : 1 / total;
        const uint row = tokenOf(thread) * the.mostParts + part;
        if (exists(the.logTotals) && firstColumn < 4 * LANES && firstQuery + thread < the.tokens * SHARING) {
            Results(at(the.logTotals)).at[row * HEADS + headOf(thread)] = total == 0 ? kNothingSeen : peak + log(total);
        }
    }
    [[unroll]] for (uint query = 0; query < QUERIES; ++query) {
        barrier();
        vec4 sum = sums[query];
        if (LANES < kThreads) {
            slices[thread] = sum;
            barrier();
            for (uint other = thread + LANES; thread < LANES && other < kThreads; other += LANES) sum += slices[other];
        }
        if (thread < LANES && firstQuery + query < the.tokens * SHARING) {
            const uint row = tokenOf(query) * the.mostParts + part;
            Results target = Results(at(the.target, row * the.targetStride + 4 * headOf(query) * VALUE_WIDTH));
            [[unroll]] for (uint i = 0; i < 4; ++i) {
                if (firstColumn + i < VALUE_WIDTH) target.at[firstColumn + i] = sum[i] * fading[query];
            }
        }
    }
}
