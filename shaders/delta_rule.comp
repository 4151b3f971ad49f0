#version 460
#extension GL_GOOGLE_include_directive : require
// The gated delta rule. The columns of a head's state are independent, so a workgroup takes 32 of them, and four
// threads keep one in their registers from the batch's first token to its last.
//
// With S as it was before a token, the token's result is kept * S'q + (k . q) * change. So both products with S are
// taken in one pass, and a token costs one sum across threads.
#ifdef SUBGROUPS
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#endif
#include "include/memory.glsl"
#include "include/cache.glsl"

const uint kThreads = 128;
const uint kSlices = 4;
const uint kColumns = kThreads / kSlices;
const uint kStint = 8;  // tokens whose inputs are fetched together, so that the steps wait for no memory
const uint kFetchers = kThreads / kStint;
layout(local_size_x = kThreads) in;

layout(constant_id = 1) const uint KEY_WIDTH = 16;

#ifdef SUBGROUPS
layout(constant_id = 0) const uint SUBGROUP = 32;
#define THREAD (gl_SubgroupID * SUBGROUP + gl_SubgroupInvocationID)
#else
#define THREAD gl_LocalInvocationID.x
#endif

ARGUMENTS(Pointer x; uint xStride; Pointer strengths; uint strengthsStride; Pointer times; uint timesStride;
          Pointer rates; Pointer timeBiases; Pointer firstSlot; Pointer state; Pointer target; uint targetStride;
          uint tokens; uint heads; uint keyHeads; uint keysTakeTurns; uint valueWidth; float epsilon;);

const uint OWN_FOURS = DIVIDE_UP(KEY_WIDTH, 4 * kSlices);
const uint FOURS = OWN_FOURS * kSlices;

// Queries and keys stay as they came, padded with zeros. Their scales are applied to the sums.
struct Step {
    float queryScale;
    float keyScale;
    float overlap;  // of the query and the key
    float kept;
    float strength;
};
shared vec4 queries[kStint][FOURS];
shared vec4 keys[kStint][FOURS];
shared float values[kStint][kColumns];
shared vec4 fetchersSums[kThreads];
shared Step steps[kStint];

// log(1 + x) loses a small x, and a rate may be large.
float softplus(float x) {
    const float small = exp(-abs(x));
    const float series = small * (1 - small * (1.0 / 2 - small * (1.0 / 3 - small / 4)));
    return max(x, 0) + (small < 0.03 ? series : log(1 + small));
}

// Tokens past the batch's last repeat it.
void fetchStint(uint firstToken, uint head, uint firstColumn) {
    const uint own = THREAD / kFetchers;
    const uint token = min(firstToken + own, the.tokens - 1);
    const uint keyHead = the.keysTakeTurns != 0 ? head % the.keyHeads : head / (the.heads / the.keyHeads);
    Floats x = Floats(at(the.x, token * the.xStride));
    vec3 sums = vec3(0);
    for (uint four = THREAD % kFetchers; four < FOURS; four += kFetchers) {
        vec4 query = vec4(0);
        vec4 key = vec4(0);
        [[unroll]] for (uint i = 0; i < 4; ++i) {
            if (KEY_WIDTH != 4 * FOURS && 4 * four + i >= KEY_WIDTH) continue;
            query[i] = x.at[keyHead * KEY_WIDTH + 4 * four + i];
            key[i] = x.at[(the.keyHeads + keyHead) * KEY_WIDTH + 4 * four + i];
        }
        queries[own][four] = query;
        keys[own][four] = key;
        sums += vec3(dot(query, query), dot(key, key), dot(query, key));
    }
    const uint firstValue = 2 * the.keyHeads * KEY_WIDTH + head * the.valueWidth;
    for (uint column = THREAD % kFetchers; column < kColumns; column += kFetchers) {
        values[own][column] = x.at[firstValue + min(firstColumn + column, the.valueWidth - 1)];
    }
    const float time = Floats(at(the.times, token * the.timesStride)).at[head] + Floats(at(the.timeBiases)).at[head];
    const float rate = Floats(at(the.rates)).at[head];
    const float strength = Floats(at(the.strengths, token * the.strengthsStride)).at[head];
    fetchersSums[THREAD] = vec4(sums, 0);
    barrier();
    if (THREAD % kFetchers == 0) {
        [[unroll]] for (uint other = 1; other < kFetchers; ++other) sums += fetchersSums[THREAD + other].xyz;
        steps[own] = Step(inversesqrt((sums.x + the.epsilon) * KEY_WIDTH), inversesqrt(sums.y + the.epsilon), sums.z,
                          exp(rate * softplus(time)), 1 / (1 + exp(-strength)));
    }
    barrier();
}

#ifdef SUBGROUPS
vec2 sumOfSlices(vec2 sums, uint token) {
    sums += subgroupShuffleXor(sums, 1);
    return sums + subgroupShuffleXor(sums, 2);
}
#else
// Tokens take turns with the two halves, which saves a second barrier.
shared vec2 slicesSums[2][kThreads];

vec2 sumOfSlices(vec2 sums, uint token) {
    slicesSums[token % 2][THREAD] = sums;
    barrier();
    sums = vec2(0);
    [[unroll]] for (uint i = 0; i < kSlices; ++i) sums += slicesSums[token % 2][THREAD / kSlices * kSlices + i];
    return sums;
}
#endif

#define EACH_OWN_FOUR [[unroll]] for (uint n = 0; n < OWN_FOURS; ++n)
#define EACH_OWN_CELL EACH_OWN_FOUR [[unroll]] for (uint i = 0; i < 4; ++i)

void main() {
    const uint head = GROUP / DIVIDE_UP(the.valueWidth, kColumns);
    const uint firstColumn = GROUP % DIVIDE_UP(the.valueWidth, kColumns) * kColumns;
    const uint column = firstColumn + THREAD / kSlices;
    const uint slice = THREAD % kSlices;
    const bool inside = column < the.valueWidth;
    Results state = Results(at(the.state, 4 * (head * KEY_WIDTH * the.valueWidth + column)));

    vec4 cells[OWN_FOURS];
    EACH_OWN_FOUR cells[n] = vec4(0);
    if (inside && slotOf(the.firstSlot, 0) != 0) {
        EACH_OWN_CELL {
            const uint row = 4 * (n * kSlices + slice) + i;
            if (KEY_WIDTH == 4 * FOURS || row < KEY_WIDTH) cells[n][i] = state.at[row * the.valueWidth];
        }
    }

    for (uint firstToken = 0; firstToken < the.tokens; firstToken += kStint) {
        fetchStint(firstToken, head, firstColumn);
        [[dont_unroll]] for (uint token = 0; token < min(kStint, the.tokens - firstToken); ++token) {
            vec4 withKey = vec4(0);
            vec4 withQuery = vec4(0);
            EACH_OWN_FOUR {
                withKey += cells[n] * keys[token][n * kSlices + slice];
                withQuery += cells[n] * queries[token][n * kSlices + slice];
            }
            const Step now = steps[token];
            const vec2 sums = now.kept * sumOfSlices(vec2(dot(withKey, vec4(1)), dot(withQuery, vec4(1))), token);
            const float surprise = values[token][THREAD / kSlices] - now.keyScale * sums.x;
            const float change = now.strength * now.keyScale * surprise;
            EACH_OWN_FOUR cells[n] = now.kept * cells[n] + change * keys[token][n * kSlices + slice];
            if (inside && slice == 0) {
                Results(at(the.target, (firstToken + token) * the.targetStride)).at[head * the.valueWidth + column] =
                    now.queryScale * (sums.y + now.overlap * change);
            }
        }
        barrier();
    }

    if (!inside) return;
    EACH_OWN_CELL {
        const uint row = 4 * (n * kSlices + slice) + i;
        if (KEY_WIDTH == 4 * FOURS || row < KEY_WIDTH) state.at[row * the.valueWidth] = cells[n][i];
    }
}
