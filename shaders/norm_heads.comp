#version 460
#extension GL_GOOGLE_include_directive : require
// Normalises each head of a row by itself, and may pass the result through a gate. A thread takes one value.
#include "include/memory.glsl"
#include "include/numbers.glsl"
#include "include/operands.glsl"

const uint kThreads = 128;
layout(local_size_x = kThreads) in;
#include "include/head_sums.glsl"

layout(constant_id = 1) const uint WIDTH = 8;  // of a head
layout(constant_id = 2) const uint LANES = 8;
layout(constant_id = 3) const bool CENTRES = false;

ARGUMENTS(Pointer x; uint xStride; Pointer gate; uint gateStride; Pointer weight; Pointer bias; Pointer floats;
          uint floatsStride; Pointer bytes; uint bytesStride; uint heads; uint activation; float epsilon;);

const uint HEAD_THREADS = DIVIDE_UP(WIDTH, LANES) * LANES;

shared float results[kThreads];

void main() {
    const uint thread = gl_LocalInvocationID.x;
    const uint groups = DIVIDE_UP(the.heads * HEAD_THREADS, kThreads);
    const uint row = GROUP / groups;
    const uint index = GROUP % groups * kThreads + thread;
    const bool inside = index / HEAD_THREADS < the.heads && index % HEAD_THREADS < WIDTH;
    // The other threads repeat a value, for the sake of the barriers.
    const uint head = min(index / HEAD_THREADS, the.heads - 1);
    const uint place = min(index % HEAD_THREADS, WIDTH - 1);
    const uint column = head * WIDTH + place;

    Floats x = Floats(at(the.x, row * the.xStride + 4 * head * WIDTH));
    const float mean = CENTRES ? meanOfHead(x, WIDTH, LANES) : 0;
    const float factor = inverseSizeOfHead(x, WIDTH, LANES, mean, the.epsilon);
    float value = (x.at[place] - mean) * Floats(at(the.weight)).at[place] * factor;
    value += numberOr(0, the.bias, 4 * place, the.x);
    const float gate = numberOr(0, the.gate, row * the.gateStride + 4 * column, the.x);
    if (exists(the.gate)) value = gated(the.activation, vec4(gate), vec4(value)).x;
    if (exists(the.floats) && inside) Results(at(the.floats, row * the.floatsStride)).at[column] = value;
    if (WIDTH % 32 != 0 || !exists(the.bytes)) return;

    results[thread] = value;
    barrier();
    if (thread % 32 != 0 || !inside) return;
    vec4 group[8];
    [[unroll]] for (uint i = 0; i < 32; ++i) group[i / 4][i % 4] = results[thread + i];
    storeGroup(advance(the.bytes, row * the.bytesStride), column / 32, group);
}
