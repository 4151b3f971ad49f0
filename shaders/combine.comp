#version 460
#extension GL_GOOGLE_include_directive : require
// capped(factor * x) + the addends, for rows of any alignment. First, x may pass a gate that has a number for each row.
#include "include/memory.glsl"
#include "include/numbers.glsl"

layout(local_size_x = 256) in;

ARGUMENTS(Pointer x; uint xStride; Pointer gate; uint gateStride; Pointer addend; uint addendStride;
          Pointer laterAddend; uint laterAddendStride; Pointer target; uint targetStride; uint width; uint activation;
          float factor; float cap;);

void main() {
    const uint row = GROUP / DIVIDE_UP(the.width, 256);
    const uint column = GROUP % DIVIDE_UP(the.width, 256) * 256 + gl_LocalInvocationID.x;
    if (column >= the.width) return;
    float value = Floats(at(the.x, row * the.xStride)).at[column];
    const float gate = numberOr(0, the.gate, row * the.gateStride, the.x);
    if (exists(the.gate)) value = gated(the.activation, vec4(gate), vec4(value)).x;
    value = capped(the.factor * value, the.cap);
    if (exists(the.addend)) value += Floats(at(the.addend, row * the.addendStride)).at[column];
    if (exists(the.laterAddend)) value += Floats(at(the.laterAddend, row * the.laterAddendStride)).at[column];
    Results(at(the.target, row * the.targetStride)).at[column] = value;
}
