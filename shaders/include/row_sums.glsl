// What the products for one token share. A workgroup takes a few tiles. Each of its threads takes a quad and every
// SLICES-th group of columns, so that neighbours read neighbouring bytes, and then the slices are added up.
#ifdef SUBGROUPS
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#endif
#include "memory.glsl"
#include "numbers.glsl"
#include "operands.glsl"
#include "formats.glsl"
#ifdef INTEGER_DOT
#include "integer_dot.glsl"
#endif

layout(local_size_x_id = 2) in;
layout(constant_id = 2) const uint THREADS = 64;
layout(constant_id = 3) const uint SLICES = 4;
layout(constant_id = 4) const uint COLUMNS = 32;
layout(constant_id = 5) const uint X_STRIDE = 0;  // in bytes, as are all strides

const uint TILE_THREADS = 2 * SLICES;
const uint GROUP_ROWS = THREADS / TILE_THREADS * 8;

#ifdef SUBGROUPS
layout(constant_id = 0) const uint SUBGROUP = 32;
const uint LANES = SMALLER(SUBGROUP, TILE_THREADS);
#define THREAD (gl_SubgroupID * SUBGROUP + gl_SubgroupInvocationID)
#else
const uint LANES = 2;
#define THREAD gl_LocalInvocationID.x
#endif

Quad ownQuad(Pointer matrix, uint firstRow, uint rows, uint rowBytes) {
    return quadOf(matrix, firstRow / 4 + THREAD / TILE_THREADS * 2 + THREAD % 2, rows, rowBytes);
}

// This thread's share of its quad's products with x.
vec4 sliceSums(uint format, Quad quad, Pointer x) {
    const uint slice = THREAD / 2 % SLICES;
    vec4 sums = vec4(0);
    if (isFloat(format)) {
        for (uint first = 4 * slice; first < COLUMNS; first += 4 * SLICES) {
            const vec4 four = fourOf(x, first, COLUMNS);
            EACH_WORD sums += floatColumn(format, quad, min(first + i, COLUMNS - 1)) * four[i];
        }
        return sums;
    }
    for (uint group = slice; group < COLUMNS / 32; group += SLICES) {
#ifdef INTEGER_DOT
        WeightGroup weights;
        [[unroll]] for (uint part = 0; part < 2; ++part) {
            const Piece piece = unpack(format, quad, group, part);
            weights.codes[part] = piece.codes;
            weights.scales[part] = piece.scale;
            weights.offsets[part] = offsetOf(piece);
        }
        WordQuads codes = WordQuads(at(x, group * kGroupBytes));
        sums = addGroup(sums, format, weights, codes.at[0], codes.at[1], uintBitsToFloat(codes.at[2]));
#else
        FloatQuads values = FloatQuads(at(x, group * 128));
        [[unroll]] for (uint part = 0; part < 2; ++part) {
            const Piece piece = unpack(format, quad, group, part);
            vec4 products = vec4(0);
            vec4 total = vec4(0);
            EACH_WORD {
                const vec4 four = values.at[4 * part + i];
                [[unroll]] for (uint j = 0; j < 4; ++j) products += codeOf(piece, 4 * i + j) * four[j];
                total += four;
            }
            sums += products * piece.scale;
            if (hasOffset(format)) sums += offsetOf(piece) * dot(total, vec4(1));
        }
#endif
    }
    return sums;
}

shared vec4 partialSums[THREADS / LANES * 2];

// Gives each of the first GROUP_ROWS / 4 threads the sums of that quad. Two calls need a barrier between them.
vec4 addUpSlices(vec4 sums) {
#ifdef SUBGROUPS
    [[unroll]] for (uint distance = 2; distance < LANES; distance *= 2) sums += subgroupShuffleXor(sums, distance);
#endif
    if (THREAD % LANES < 2) partialSums[THREAD / LANES * 2 + THREAD % 2] = sums;
    barrier();
    const uint parts = TILE_THREADS / LANES;
    vec4 total = vec4(0);
    if (THREAD < GROUP_ROWS / 4) {
        for (uint part = 0; part < parts; ++part) total += partialSums[(THREAD / 2 * parts + part) * 2 + THREAD % 2];
    }
    return total;
}

// The rest take what addUpSlices gave, and rows that start where the matrix's do.
#define EACH_OWN_ROW \
    EACH_WORD if (THREAD < GROUP_ROWS / 4 && firstRow + 4 * THREAD + i < rows)

vec4 ownRowsOf(Pointer row, uint offset, uint firstRow, uint rows) {
    vec4 values = vec4(0);
    if (!exists(row)) return values;
    EACH_OWN_ROW values[i] = Results(at(row, offset)).at[firstRow + 4 * THREAD + i];
    return values;
}

void storeFloats(vec4 values, Pointer row, uint offset, uint firstRow, uint rows) {
    if (!exists(row)) return;
    EACH_OWN_ROW Results(at(row, offset)).at[firstRow + 4 * THREAD + i] = values[i];
}

shared vec4 finished[GROUP_ROWS / 4];

// For the next product. GROUP_ROWS and `rows` are multiples of 32.
void storeBytes(vec4 values, Pointer row, uint offset, uint firstRow, uint rows) {
    if (THREAD < GROUP_ROWS / 4) finished[THREAD] = values;
    barrier();
    if (THREAD >= GROUP_ROWS / 32 || firstRow + 32 * THREAD >= rows) return;
    vec4 group[8];
    [[unroll]] for (uint i = 0; i < 8; ++i) group[i] = finished[8 * THREAD + i];
    storeGroup(advance(row, offset), firstRow / 32 + THREAD, group);
}
