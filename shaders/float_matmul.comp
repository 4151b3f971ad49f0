#version 460
#extension GL_GOOGLE_include_directive : require
// Weights of any format times many rows of floats. A thread sums one quad for an eighth of the tokens.
#include "include/patch.glsl"

const uint OWN_TOKENS = TOKENS / 8;
const uint kStep = 32;

shared vec4 weights[kStep][QUADS];
shared vec4 xFours[kStep / 4][TOKENS];

void main() {
    const Patch own = ownPatch();
    if (own.count == 0) return;
    const uint thread = gl_LocalInvocationID.x;
    const uint quad = thread % QUADS;
    const uint band = thread / QUADS;
    loadBook(FORMAT, the.books, thread, THREADS);

    const Quad tile = quadOf(own, quad);
    const uint xToken = THREADS - 1 - thread;
    const Pointer x = advance(own.x, xOffsetOf(own, xToken));

    vec4 sums[OWN_TOKENS];
    [[unroll]] for (uint token = 0; token < OWN_TOKENS; ++token) sums[token] = vec4(0);
    for (uint first = 0; first < the.columns; first += kStep) {
        // The first threads fetch weights, and the last ones x.
        if (band < kStep / 16) {
            vec4 values[16];
            decode(FORMAT, tile, first + 16 * band, the.columns, values);
            [[unroll]] for (uint i = 0; i < 16; ++i) weights[16 * band + i][quad] = values[i];
        } else if (xToken < TOKENS) {
            [[unroll]] for (uint i = 0; i < kStep / 4; ++i) xFours[i][xToken] = fourOf(x, first + 4 * i, the.columns);
        }
        barrier();
        [[dont_unroll]] for (uint four = 0; four < kStep / 4 && band * OWN_TOKENS < own.count; ++four) {
            vec4 columns[4];
            EACH_WORD columns[i] = weights[4 * four + i][quad];
            [[unroll]] for (uint token = 0; token < OWN_TOKENS; ++token) {
                const vec4 values = xFours[four][band * OWN_TOKENS + token];
                EACH_WORD sums[token] += columns[i] * values[i];
            }
        }
        barrier();
    }
    [[unroll]] for (uint token = 0; token < OWN_TOKENS; ++token) {
        storeSums(own, quad, band * OWN_TOKENS + token, sums[token]);
    }
}
