#version 460
#extension GL_GOOGLE_include_directive : require
// A token's experts' matrices, each times its own row of x, and their weighted sum.
#include "include/row_sums.glsl"

layout(constant_id = 6) const uint FORMAT = 0;
layout(constant_id = 7) const uint ROW_BYTES = 0;
layout(constant_id = 8) const uint ROWS = 1;
layout(constant_id = 9) const uint USED = 1;
layout(constant_id = 10) const uint ROUTE_STRIDE = 0;
layout(constant_id = 11) const uint OUT_STRIDE = 0;
layout(constant_id = 12) const float FACTOR = 1;
layout(constant_id = 13) const bool BIASED = false;

ARGUMENTS(Pointer books; Pointer x; Pointer route; Pointer table; Pointer scales; Pointer biases; Pointer addend;
          Pointer laterAddend; Pointer target;);

void main() {
    const uint token = GROUP / DIVIDE_UP(ROWS, GROUP_ROWS);
    const uint firstRow = GROUP % DIVIDE_UP(ROWS, GROUP_ROWS) * GROUP_ROWS;
    Floats route = Floats(at(the.route, token * ROUTE_STRIDE));
    loadBook(FORMAT, the.books, THREAD, THREADS);
    vec4 sums = vec4(0);
    vec4 biases = vec4(0);
    [[dont_unroll]] for (uint choice = 0; choice < USED; ++choice) {
        const uint expert = uint(route.at[choice]);
        const Pointer matrix = matrixIn(the.table, expert);
        if (!exists(matrix)) continue;
        const Pointer x = advance(the.x, (token * USED + choice) * X_STRIDE);
        sums += sliceSums(FORMAT, ownQuad(matrix, firstRow, ROWS, ROW_BYTES), x) *
                (route.at[USED + choice] * factorOf(the.scales, 4 * expert, the.books));
        if (BIASED) biases += route.at[USED + choice] * ownRowsOf(the.biases, 4 * expert * ROWS, firstRow, ROWS);
    }
    const uint offset = token * OUT_STRIDE;
    sums = FACTOR * (addUpSlices(sums) + biases) + ownRowsOf(the.addend, offset, firstRow, ROWS);
    storeFloats(sums + ownRowsOf(the.laterAddend, offset, firstRow, ROWS), the.target, offset, firstRow, ROWS);
}
