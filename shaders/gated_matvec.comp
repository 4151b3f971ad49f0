#version 460
#extension GL_GOOGLE_include_directive : require
// activation(gate x) * up x, for a token, or for each expert that it chose.
#include "include/row_sums.glsl"

layout(constant_id = 6) const uint GATE_FORMAT = 0;
layout(constant_id = 7) const uint GATE_ROW_BYTES = 0;
layout(constant_id = 8) const uint UP_FORMAT = 0;
layout(constant_id = 9) const uint UP_ROW_BYTES = 0;
layout(constant_id = 10) const uint ROWS = 1;
layout(constant_id = 11) const uint ACTIVATION = 0;
layout(constant_id = 12) const uint USED = 0;  // if not 0, the matrices are tables, and a row comes out for each choice
layout(constant_id = 13) const uint ROUTE_STRIDE = 0;
layout(constant_id = 14) const uint OUT_STRIDE = 0;
layout(constant_id = 15) const uint BYTES_STRIDE = 0;
layout(constant_id = 16) const uint UP_X_STRIDE = 0;  // the two matrices may want x in different forms

ARGUMENTS(Pointer books; Pointer route; Pointer x; Pointer gate; Pointer gateScale; Pointer gateBias;
          Pointer upX; Pointer up; Pointer upScale; Pointer upBias; Pointer floats; Pointer bytes;);

vec4 scaledAndShifted(vec4 sums, Pointer scales, Pointer biases, uint expert, uint firstRow) {
    return sums * factorOf(scales, 4 * expert, the.books) + ownRowsOf(biases, 4 * expert * ROWS, firstRow, ROWS);
}

void main() {
    const uint outRow = GROUP / DIVIDE_UP(ROWS, GROUP_ROWS);
    const uint firstRow = GROUP % DIVIDE_UP(ROWS, GROUP_ROWS) * GROUP_ROWS;
    const uint token = outRow / max(USED, 1);
    uint expert = 0;
    Pointer gate = the.gate;
    Pointer up = the.up;
    if (USED > 0) {
        expert = uint(Floats(at(the.route, token * ROUTE_STRIDE)).at[outRow % max(USED, 1)]);
        gate = matrixIn(gate, expert);
        up = matrixIn(up, expert);
        if (!exists(gate)) return;
    }

    const Pointer x = advance(the.x, token * X_STRIDE);
    loadBook(GATE_FORMAT, the.books, THREAD, THREADS);
    const vec4 gateSums = addUpSlices(sliceSums(GATE_FORMAT, ownQuad(gate, firstRow, ROWS, GATE_ROW_BYTES), x));
    if (UP_FORMAT != GATE_FORMAT) loadBook(UP_FORMAT, the.books, THREAD, THREADS);
    const Pointer upX = advance(the.upX, token * UP_X_STRIDE);
    const vec4 upShare = sliceSums(UP_FORMAT, ownQuad(up, firstRow, ROWS, UP_ROW_BYTES), upX);
    barrier();
    const vec4 upSums = addUpSlices(upShare);
    const vec4 values = gated(ACTIVATION, scaledAndShifted(gateSums, the.gateScale, the.gateBias, expert, firstRow),
                              scaledAndShifted(upSums, the.upScale, the.upBias, expert, firstRow));

    storeFloats(values, the.floats, outRow * OUT_STRIDE, firstRow, ROWS);
    if (BYTES_STRIDE > 0) storeBytes(values, the.bytes, outRow * BYTES_STRIDE, firstRow, ROWS);
}
