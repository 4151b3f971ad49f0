#version 460
#extension GL_GOOGLE_include_directive : require
// capped(factor * x) + addend, for rows of any alignment.
#include "include/memory.glsl"
#include "include/numbers.glsl"

layout(local_size_x = 256) in;

ARGUMENTS(Pointer x; uint xStride; Pointer addend; uint addendStride; Pointer target; uint targetStride; uint width;
          float factor; float cap;);

void main() {
    const uint row = GROUP / DIVIDE_UP(the.width, 256);
    const uint column = GROUP % DIVIDE_UP(the.width, 256) * 256 + gl_LocalInvocationID.x;
    if (column >= the.width) return;
    float value = capped(the.factor * Floats(at(the.x, row * the.xStride)).at[column], the.cap);
    if (exists(the.addend)) value += Floats(at(the.addend, row * the.addendStride)).at[column];
    Results(at(the.target, row * the.targetStride)).at[column] = value;
}
