#version 460
#extension GL_GOOGLE_include_directive : require
// A causal convolution of each channel, and then SiLU. A thread takes one channel for a run of tokens. Only the first
// run needs the history, so it is also the one to replace it.
#include "include/memory.glsl"
#include "include/numbers.glsl"
#include "include/cache.glsl"

const uint kThreads = 128;
layout(local_size_x = kThreads) in;

layout(constant_id = 1) const uint TAPS = 4;
layout(constant_id = 2) const uint RUN = 8;  // no shorter than the history

ARGUMENTS(Pointer x; uint xStride; Pointer taps; Pointer firstSlot; Pointer history; Pointer target; uint targetStride;
          uint width; uint tokens;);

const uint KEPT = TAPS - 1;

// The history, and then the batch's rows.
float seriesAt(uint place, uint channel, bool fresh) {
    if (place >= KEPT) return Floats(at(the.x, (place - KEPT) * the.xStride)).at[channel];
    return fresh ? 0 : Results(at(the.history)).at[place * the.width + channel];
}

void main() {
    const uint first = GROUP / DIVIDE_UP(the.width, kThreads) * RUN;
    const uint channel = GROUP % DIVIDE_UP(the.width, kThreads) * kThreads + gl_LocalInvocationID.x;
    if (channel >= the.width) return;
    const bool fresh = slotOf(the.firstSlot, 0) == 0;
    float taps[TAPS];
    float seen[TAPS];
    [[unroll]] for (uint tap = 0; tap < TAPS; ++tap) {
        taps[tap] = Floats(at(the.taps)).at[tap * the.width + channel];
        seen[tap] = tap == 0 ? 0 : seriesAt(first + tap - 1, channel, fresh);
    }
    for (uint token = first; token < min(first + RUN, the.tokens); ++token) {
        [[unroll]] for (uint tap = 0; tap < KEPT; ++tap) seen[tap] = seen[tap + 1];
        seen[KEPT] = Floats(at(the.x, token * the.xStride)).at[channel];
        float sum = 0;
        [[unroll]] for (uint tap = 0; tap < TAPS; ++tap) sum += taps[tap] * seen[tap];
        Results(at(the.target, token * the.targetStride)).at[channel] = activate(kSilu, vec4(sum)).x;
    }
    if (first > 0) return;
    [[unroll]] for (uint place = 0; place < KEPT; ++place) {
        Results(at(the.history)).at[place * the.width + channel] = seriesAt(the.tokens + place, channel, fresh);
    }
}
