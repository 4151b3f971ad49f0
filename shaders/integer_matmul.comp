#version 460
#extension GL_GOOGLE_include_directive : require
// Quantised weights times many rows of bytes. A thread sums one quad for an eighth of the tokens.
#include "include/patch.glsl"
#include "include/integer_dot.glsl"

const uint OWN_TOKENS = TOKENS / 8;
const uint kStepGroups = 2;

shared uvec4 weightCodes[2 * kStepGroups][4][QUADS];
shared vec4 weightScales[2 * kStepGroups][QUADS];
shared vec4 weightOffsets[2 * kStepGroups][QUADS];
shared uvec4 xGroups[kStepGroups][3][TOKENS];

void main() {
    const Patch own = ownPatch();
    if (own.count == 0) return;
    const uint thread = gl_LocalInvocationID.x;
    const uint quad = thread % QUADS;
    const uint band = thread / QUADS;
    loadBook(FORMAT, the.books, thread, THREADS);

    // Half of the threads fetch a piece of weights each, and the others a group of x.
    const bool fetchesWeights = band < 2 * kStepGroups;
    const uint xToken = thread % TOKENS;
    const uint fetched = fetchesWeights ? band / 2 : (thread - THREADS / 2) / TOKENS;
    const Quad tile = quadOf(own, quad);
    const Pointer x = advance(own.x, xOffsetOf(own, xToken));

    vec4 sums[OWN_TOKENS];
    [[unroll]] for (uint token = 0; token < OWN_TOKENS; ++token) sums[token] = vec4(0);
    for (uint firstGroup = 0; firstGroup < the.columns / 32; firstGroup += kStepGroups) {
        const uint groups = min(kStepGroups, the.columns / 32 - firstGroup);
        if (fetched < groups && fetchesWeights) {
            const Piece piece = unpack(FORMAT, tile, firstGroup + fetched, band % 2);
            EACH_WORD weightCodes[band][i][quad] = piece.codes[i];
            weightScales[band][quad] = piece.scale;
            if (hasOffset(FORMAT)) weightOffsets[band][quad] = offsetOf(piece);
        } else if (fetched < groups) {
            WordQuads group = WordQuads(at(x, (firstGroup + fetched) * kGroupBytes));
            [[unroll]] for (uint i = 0; i < 3; ++i) xGroups[fetched][i][xToken] = group.at[i];
        }
        barrier();
        // A thin run leaves whole subgroups with nothing to do.
        [[dont_unroll]] for (uint group = 0; group < groups && band * OWN_TOKENS < own.count; ++group) {
            WeightGroup weights;
            [[unroll]] for (uint part = 0; part < 2; ++part) {
                EACH_WORD weights.codes[part][i] = weightCodes[2 * group + part][i][quad];
                weights.scales[part] = weightScales[2 * group + part][quad];
                weights.offsets[part] = weightOffsets[2 * group + part][quad];
            }
            [[unroll]] for (uint token = 0; token < OWN_TOKENS; ++token) {
                const uint n = band * OWN_TOKENS + token;
                sums[token] = addGroup(sums[token], FORMAT, weights, xGroups[group][0][n], xGroups[group][1][n],
                                       uintBitsToFloat(xGroups[group][2][n]));
            }
        }
        barrier();
    }
    [[unroll]] for (uint token = 0; token < OWN_TOKENS; ++token) {
        storeSums(own, quad, band * OWN_TOKENS + token, sums[token]);
    }
}
