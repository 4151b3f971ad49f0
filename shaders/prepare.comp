#version 460
#extension GL_GOOGLE_include_directive : require
// A row of x, gated or normalised if asked, in the forms that its readers want. A thread takes 32 values at a time.
#include "include/memory.glsl"
#include "include/numbers.glsl"
#include "include/operands.glsl"

layout(local_size_x_id = 1) in;
layout(constant_id = 1) const uint THREADS = 64;
layout(constant_id = 2) const bool GATES = false;
layout(constant_id = 3) const uint ACTIVATION = 0;
layout(constant_id = 4) const bool NORMALISES = false;
layout(constant_id = 5) const bool MAKES_HALVES = false;
#include "include/reduce.glsl"

struct Rows {
    Pointer start;
    uint stride;
};
ARGUMENTS(Rows x; Rows up; Pointer weight; Rows floats; Rows bytes; Rows halves; uint width; float epsilon;);

Pointer ownRow(Rows rows) { return advance(rows.start, GROUP * rows.stride); }

vec4 fourOfX(uint first) {
    const vec4 x = fourOf(ownRow(the.x), first, the.width);
    return GATES ? activate(ACTIVATION, x) * fourOf(ownRow(the.up), first, the.width) : x;
}

vec4 weighted(vec4 x, uint first) { return NORMALISES ? x * fourOf(the.weight, first, the.width) : x; }

void main() {
    const uint thread = gl_LocalInvocationID.x;
    float squares = 0;
    uint magnitude = 0;
    for (uint first = 4 * thread; (NORMALISES || MAKES_HALVES) && first < the.width; first += 4 * THREADS) {
        const vec4 x = fourOfX(first);
        squares += dot(x, x);
        if (MAKES_HALVES) magnitude = largestMagnitude(magnitude, weighted(x, first));
    }
    float factor = 1;
    if (NORMALISES) factor = inversesqrt(sumOfAll(squares) / the.width + the.epsilon);
    float halfScale = 1;
    if (MAKES_HALVES) {
        // A power of two, which brings the largest value near the top of F16's range.
        const uint largest = floatBitsToUint(uintBitsToFloat(largestOfAll(magnitude)) * factor);
        halfScale = uintBitsToFloat(max(largest >> 23 & 255, 16) - 14 << 23);
        if (thread == 0) Results(at(ownRow(the.halves))).at[0] = halfScale;
    }

    for (uint first = 32 * thread; first < the.width; first += 32 * THREADS) {
        vec4 values[8];
        [[unroll]] for (uint i = 0; i < 8; ++i) values[i] = weighted(fourOfX(first + 4 * i), first + 4 * i) * factor;
        if (exists(the.floats.start)) {
            FloatQuadsOut target = FloatQuadsOut(at(ownRow(the.floats), 4 * first));
            [[unroll]] for (uint i = 0; i < 8; ++i) {
                if (first + 4 * i < the.width) target.at[i] = values[i];
            }
        }
        if (exists(the.bytes.start)) storeGroup(ownRow(the.bytes), first / 32, values);
        [[unroll]] for (uint i = 0; MAKES_HALVES && i < 4; ++i) {
            const vec4 a = values[2 * i] / halfScale;
            const vec4 b = values[2 * i + 1] / halfScale;
            WordQuadsOut(at(ownRow(the.halves), kHalvesStart + 2 * first)).at[i] =
                uvec4(toHalf(a.x), toHalf(a.z), toHalf(b.x), toHalf(b.z)) |
                uvec4(toHalf(a.y), toHalf(a.w), toHalf(b.y), toHalf(b.w)) << 16;
        }
    }
}
