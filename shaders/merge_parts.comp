#version 460
#extension GL_GOOGLE_include_directive : require
// Joins the parts of attention, each weighted by its softmax's total. A thread takes one value.
#include "include/memory.glsl"
#include "include/numbers.glsl"
#include "include/operands.glsl"
#include "include/cache.glsl"
#include "include/parts.glsl"

const uint kThreads = 64;
layout(local_size_x = kThreads) in;

ARGUMENTS(Pointer parts; uint partsStride; Pointer logTotals; Pointer firstSlot; uint firstRow; uint tokens;
          uint window; uint seesAhead; uint mostParts; uint heads; uint valueWidth; Pointer floats; uint floatsStride;
          Pointer bytes; uint bytesStride;);

shared float merged[kThreads];

void main() {
    const uint thread = gl_LocalInvocationID.x;
    const uint width = the.heads * the.valueWidth;
    const uint token = GROUP / DIVIDE_UP(width, kThreads);
    const uint column = GROUP % DIVIDE_UP(width, kThreads) * kThreads + thread;
    const uint baseSlot = slotOf(the.firstSlot, the.firstRow);
    const uint visible = visibleSlots(the.firstSlot, the.seesAhead != 0);
    const uint count = partsOf(baseSlot, the.tokens, visible, the.window, the.mostParts).count;

    float peak = kNothingSeen;
    float total = 0;
    float sum = 0;
    // Four parts at a time, so that their loads overlap.
    for (uint first = 0; first < count && column < width; first += 4) {
        vec4 logTotals;
        vec4 values;
        [[unroll]] for (uint i = 0; i < 4; ++i) {
            const uint row = token * the.mostParts + min(first + i, count - 1);
            const float logTotal = Floats(at(the.logTotals)).at[row * the.heads + column / the.valueWidth];
            logTotals[i] = first + i < count ? logTotal : 2 * kNothingSeen;
            values[i] = Floats(at(the.parts, row * the.partsStride)).at[column];
        }
        const float higher = max(peak, max(max(logTotals.x, logTotals.y), max(logTotals.z, logTotals.w)));
        const vec4 shares = exp(logTotals - higher);
        sum = sum * exp(peak - higher) + dot(shares, values);
        total = total * exp(peak - higher) + dot(shares, vec4(1));
        peak = higher;
    }
    if (exists(the.floats) && column < width) {
        Results(at(the.floats, token * the.floatsStride)).at[column] = sum / total;
    }
    if (!exists(the.bytes)) return;

    merged[thread] = sum / total;
    barrier();
    if (thread % 32 != 0 || column >= width) return;
    vec4 group[8];
    [[unroll]] for (uint i = 0; i < 32; ++i) group[i / 4][i % 4] = merged[thread + i];
    storeGroup(advance(the.bytes, token * the.bytesStride), column / 32, group);
}
