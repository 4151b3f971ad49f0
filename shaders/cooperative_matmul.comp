#version 460
#extension GL_GOOGLE_include_directive : require
// Weights of any format times many rows of halves, on the matrix units, summed in floats. There is a thread for each
// of the patch's rows, and a subgroup sums as many rows as it has threads, for all of the tokens.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "include/patch.glsl"

layout(constant_id = 0) const uint SUBGROUP = 32;
layout(constant_id = 6) const uint SIDE = 16;  // of a cooperative matrix
layout(constant_id = 7) const uint STEP = 64;

#define MATRIX(Element, use) coopmat<Element, gl_ScopeSubgroup, SIDE, SIDE, use>

const uint DOWN = SUBGROUP / SIDE;
const uint ACROSS = TOKENS / SIDE;
const uint EIGHTS = STEP / 8;
const uint LINE = EIGHTS + 1;  // the padding spreads lines over the memory's banks
const uint X_START = THREADS * LINE;
const uint FETCHES = DIVIDE_UP(TOKENS * EIGHTS, THREADS);

// A line for each row of weights, and then one for each token. In the end it holds sums on their way out.
// A quad's rows lie QUADS lines apart, so that neighbouring threads write neighbouring lines.
shared uvec4 lines[(THREADS + TOKENS) * LINE];

void main() {
    const Patch own = ownPatch();
    if (own.count == 0) return;
    const uint thread = gl_LocalInvocationID.x;
    const uint quad = thread % QUADS;
    const uint band = thread / QUADS;
    loadBook(FORMAT, the.books, thread, THREADS);

    const Quad tile = quadOf(own, quad);
    uint xOffsets[FETCHES];
    [[unroll]] for (uint n = 0; n < FETCHES; ++n) xOffsets[n] = xOffsetOf(own, (thread + n * THREADS) / EIGHTS);

    MATRIX(float, gl_MatrixUseAccumulator) sums[DOWN * ACROSS];
    [[unroll]] for (uint n = 0; n < DOWN * ACROSS; ++n) sums[n] = MATRIX(float, gl_MatrixUseAccumulator)(0);
    for (uint first = 0; first < the.columns; first += STEP) {
        [[unroll]] for (uint n = 0; n < FETCHES; ++n) {
            const uint token = (thread + n * THREADS) / EIGHTS;
            const uint column = first + thread % EIGHTS * 8;
            uvec4 eight = uvec4(0);
            if (column < the.columns) eight = WordQuads(at(own.x, xOffsets[n] + kHalvesStart + 2 * column)).at[0];
            if (token < TOKENS) lines[X_START + token * LINE + thread % EIGHTS] = eight;
        }
        if (band < STEP / 16) {
            vec4 values[16];
            decode(FORMAT, tile, first + 16 * band, the.columns, values);
            [[unroll]] for (uint n = 0; n < 8; ++n) {
                const uint row = n / 2;
                const uint start = n % 2 * 8;
                uvec4 eight;
                EACH_WORD eight[i] = packFloat2x16(f16vec2(values[start + 2 * i][row], values[start + 2 * i + 1][row]));
                lines[(row * QUADS + quad) * LINE + 2 * band + n % 2] = eight;
            }
        }
        barrier();
        [[dont_unroll]] for (uint eight = 0; eight < EIGHTS; eight += SIDE / 8) {
            MATRIX(float16_t, gl_MatrixUseA) weights[DOWN];
            [[unroll]] for (uint down = 0; down < DOWN; ++down) {
                coopMatLoad(weights[down], lines, (gl_SubgroupID * SUBGROUP + down * SIDE) * LINE + eight, LINE,
                            gl_CooperativeMatrixLayoutRowMajor);
            }
            [[unroll]] for (uint across = 0; across < ACROSS; ++across) {
                MATRIX(float16_t, gl_MatrixUseB) x;
                coopMatLoad(x, lines, X_START + across * SIDE * LINE + eight, LINE,
                            gl_CooperativeMatrixLayoutColumnMajor);
                [[unroll]] for (uint down = 0; down < DOWN; ++down) {
                    sums[across * DOWN + down] = coopMatMulAdd(weights[down], x, sums[across * DOWN + down]);
                }
            }
        }
        barrier();
    }

    [[unroll]] for (uint across = 0; across < ACROSS; ++across) {
        [[unroll]] for (uint down = 0; down < DOWN; ++down) {
            coopMatStore(sums[across * DOWN + down], lines, (gl_SubgroupID * SUBGROUP + down * SIDE) / 4, THREADS / 4,
                         gl_CooperativeMatrixLayoutColumnMajor);
        }
        barrier();
        [[dont_unroll]] for (uint n = band; n < SIDE; n += 4) {
            const uint token = across * SIDE + n;
            vec4 four;
            EACH_WORD four[i] = uintBitsToFloat(lines[(n * THREADS + i * QUADS + quad) / 4][quad % 4]);
            storeSums(own, quad, token, four * Floats(at(the.x, xOffsetOf(own, token))).at[0]);
        }
        barrier();
    }
}
