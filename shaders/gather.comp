#version 460
#extension GL_GOOGLE_include_directive : require
// Each token's row of a table, of which this dispatch has `rows` rows from `firstRow` on.
#include "include/memory.glsl"
#include "include/formats.glsl"

layout(local_size_x = 64) in;
layout(constant_id = 2) const uint FORMAT = 0;

ARGUMENTS(Pointer books; Pointer tokens; Pointer table; Pointer target; uint targetStride; uint columns; uint rowBytes;
          uint firstRow; uint rows;);

void main() {
    const uint token = GROUP / DIVIDE_UP(the.columns, 1024);
    const uint first = GROUP % DIVIDE_UP(the.columns, 1024) * 1024 + 16 * gl_LocalInvocationID.x;
    const uint row = Words(at(the.tokens)).at[token] - the.firstRow;
    if (row >= the.rows) return;
    loadBook(FORMAT, the.books, gl_LocalInvocationID.x, 64);
    vec4 values[16];
    decode(FORMAT, quadOf(the.table, row / 4, the.rows, the.rowBytes), first, the.columns, values);
    Results target = Results(at(the.target, token * the.targetStride));
    [[unroll]] for (uint i = 0; i < 16; ++i) {
        const vec2 pair = row % 4 < 2 ? values[i].xy : values[i].zw;
        if (first + i < the.columns) target.at[first + i] = row % 2 == 0 ? pair.x : pair.y;
    }
}
