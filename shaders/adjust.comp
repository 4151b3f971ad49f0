#version 460
#extension GL_GOOGLE_include_directive : require
// factor * x + bias, held between two bounds, for rows of any alignment.
#include "include/memory.glsl"
#include "include/numbers.glsl"

layout(local_size_x = 256) in;

struct Spread {
    Pointer numbers;
    uint stride;  // 0 if one serves every column
};
ARGUMENTS(Pointer x; uint xStride; Spread factor; Spread bias; Spread least; Spread most; Pointer target;
          uint targetStride; uint width;);

float numberFor(uint column, Spread spread, float otherwise) {
    return numberOr(otherwise, spread.numbers, column * spread.stride, the.x);
}

void main() {
    const uint row = GROUP / DIVIDE_UP(the.width, 256);
    const uint column = GROUP % DIVIDE_UP(the.width, 256) * 256 + gl_LocalInvocationID.x;
    if (column >= the.width) return;
    const float x = Floats(at(the.x, row * the.xStride)).at[column];
    const float value = numberFor(column, the.factor, 1) * x + numberFor(column, the.bias, 0);
    const float infinity = uintBitsToFloat(0x7F800000u);
    const float least = numberFor(column, the.least, -infinity);
    const float most = numberFor(column, the.most, infinity);
    Results(at(the.target, row * the.targetStride)).at[column] = heldBetween(vec4(value), least, most).x;
}
