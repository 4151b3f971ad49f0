#version 460
#extension GL_GOOGLE_include_directive : require
// The weighted sum of each token's experts' results, in the order of its choices.
#include "include/memory.glsl"

layout(local_size_x = 256) in;

ARGUMENTS(Pointer results; uint resultsStride; Pointer route; uint routeStride; Pointer table; Pointer addend;
          Pointer laterAddend; Pointer target; uint targetStride; uint width; uint used; float factor;);

void main() {
    const uint token = GROUP / DIVIDE_UP(the.width, 256);
    const uint column = GROUP % DIVIDE_UP(the.width, 256) * 256 + gl_LocalInvocationID.x;
    if (column >= the.width) return;
    Floats route = Floats(at(the.route, token * the.routeStride));
    float sum = 0;
    for (uint choice = 0; choice < the.used; ++choice) {
        if (!exists(matrixIn(the.table, uint(route.at[choice])))) continue;
        Floats result = Floats(at(the.results, (token * the.used + choice) * the.resultsStride));
        sum += route.at[the.used + choice] * result.at[column];
    }
    sum *= the.factor;
    const uint offset = token * the.targetStride;
    if (exists(the.addend)) sum += Results(at(the.addend, offset)).at[column];
    if (exists(the.laterAddend)) sum += Results(at(the.laterAddend, offset)).at[column];
    Results(at(the.target, offset)).at[column] = sum;
}
