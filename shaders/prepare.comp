#version 460
#extension GL_GOOGLE_include_directive : require
// A row of x, activated, gated or normalised if asked, in the forms that its readers want. A thread takes 32 values at
// a time.
#include "include/memory.glsl"
#include "include/numbers.glsl"
#include "include/operands.glsl"

layout(local_size_x_id = 1) in;
layout(constant_id = 1) const uint THREADS = 64;
layout(constant_id = 2) const bool GATES = false;
layout(constant_id = 3) const uint ACTIVATION = 0;
layout(constant_id = 4) const bool NORMALISES = false;
layout(constant_id = 5) const bool MAKES_HALVES = false;
layout(constant_id = 6) const bool ACTIVATES = false;
layout(constant_id = 7) const bool CENTRES = false;
layout(constant_id = 8) const bool SHIFTS = false;
layout(constant_id = 9) const bool ADDS = false;  // after the norm
#include "include/reduce.glsl"

struct Rows {
    Pointer start;
    uint stride;
};
ARGUMENTS(Rows x; Rows up; Rows addend; Pointer weight; Pointer bias; Rows floats; Rows bytes; Rows halves;
          uint width; float epsilon;);

Pointer ownRow(Rows rows) { return advance(rows.start, GROUP * rows.stride); }

float mean = 0;
float factor = 1;

// Past the row's end, these two give zeros.
vec4 fourOfX(uint first) {
    vec4 x = fourOf(ownRow(the.x), first, the.width);
    if (GATES) return gated(ACTIVATION, x, fourOf(ownRow(the.up), first, the.width));
    if (!ACTIVATES && !CENTRES) return x;
    x = ACTIVATES ? activate(ACTIVATION, x) : x - mean;
    return mix(vec4(0), x, lessThan(first + uvec4(0, 1, 2, 3), uvec4(the.width)));
}

vec4 fourOfResult(uint first) {
    if (!NORMALISES) return fourOfX(first);
    vec4 result = fourOfX(first) * fourOf(the.weight, first, the.width) * factor;
    if (SHIFTS) result += fourOf(the.bias, first, the.width);
    if (ADDS) result += fourOf(ownRow(the.addend), first, the.width);
    return result;
}

#define FOR_OWN_FOURS for (uint first = 4 * thread; first < the.width; first += 4 * THREADS)

void main() {
    const uint thread = gl_LocalInvocationID.x;
    if (CENTRES) {
        float sum = 0;
        FOR_OWN_FOURS sum += dot(fourOfX(first), vec4(1));
        mean = sumOfAll(sum) / the.width;
    }
    if (NORMALISES) {
        float squares = 0;
        FOR_OWN_FOURS {
            const vec4 x = fourOfX(first);
            squares += dot(x, x);
        }
        factor = inversesqrt(sumOfAll(squares) / the.width + the.epsilon);
    }
    float halfScale = 1;
    if (MAKES_HALVES) {
        uint magnitude = 0;
        FOR_OWN_FOURS magnitude = largestMagnitude(magnitude, fourOfResult(first));
        // A power of two, which brings the largest value near the top of F16's range.
        const uint largest = largestOfAll(magnitude);
        halfScale = uintBitsToFloat(max(largest >> 23 & 255, 16) - 14 << 23);
        if (thread == 0) Results(at(ownRow(the.halves))).at[0] = halfScale;
    }

    for (uint first = 32 * thread; first < the.width; first += 32 * THREADS) {
        vec4 values[8];
        [[unroll]] for (uint i = 0; i < 8; ++i) values[i] = fourOfResult(first + 4 * i);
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
