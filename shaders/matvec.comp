#version 460
#extension GL_GOOGLE_include_directive : require
// Up to three matrices times the same row of x, or one matrix for each head times that head's part of it.
#include "include/row_sums.glsl"

#define MATRIX(n, first)                                         \
    layout(constant_id = first) const uint FORMAT##n = 0;        \
    layout(constant_id = first + 1) const uint ROWS##n = 0;      \
    layout(constant_id = first + 2) const uint ROW_BYTES##n = 0; \
    layout(constant_id = first + 3) const uint OUT_STRIDE##n = 0
MATRIX(0, 6);
MATRIX(1, 10);
MATRIX(2, 14);
layout(constant_id = 18) const uint HEADS = 0;  // if not 0, the first matrix is a table of so many
layout(constant_id = 19) const uint X_HEAD_STRIDE = 0;
layout(constant_id = 20) const uint BYTES_STRIDE = 0;  // if not 0, the second output is the first as bytes
layout(constant_id = 21) const float FACTOR = 1;

struct Matrix {
    Pointer weights;
    Pointer scale;
    Pointer bias;  // or with one matrix, the second's and third's are addends, shaped like the output
    Pointer target;
};
ARGUMENTS(Pointer books; Pointer x; Matrix first; Matrix second; Matrix third;);

const uint END0 = DIVIDE_UP(ROWS0, GROUP_ROWS);
const uint END1 = END0 + DIVIDE_UP(ROWS1, GROUP_ROWS);
const uint END2 = END1 + DIVIDE_UP(ROWS2, GROUP_ROWS);

void main() {
    const uint head = GROUP / END2 % max(HEADS, 1);
    const uint token = GROUP / END2 / max(HEADS, 1);
    const uint place = GROUP % END2;
    const bool third = ROWS2 > 0 && place >= END1;
    const bool second = ROWS1 > 0 && place >= END0 && !third;
#define OWN(a, b, c) (third ? c : second ? b : a)
    Matrix matrix = the.first;
    if (second) matrix = the.second;
    if (third) matrix = the.third;
    const uint rows = OWN(ROWS0, ROWS1, ROWS2);
    const uint firstRow = (place - OWN(0, END0, END1)) * GROUP_ROWS;
    if (HEADS > 0) matrix.weights = matrixIn(matrix.weights, head);

    const Quad quad = ownQuad(matrix.weights, firstRow, rows, OWN(ROW_BYTES0, ROW_BYTES1, ROW_BYTES2));
    const Pointer x = advance(the.x, token * X_STRIDE + head * X_HEAD_STRIDE);
    loadBook(OWN(FORMAT0, FORMAT1, FORMAT2), the.books, THREAD, THREADS);
    vec4 sums;
    if (FORMAT2 != FORMAT0 && third) {
        sums = sliceSums(FORMAT2, quad, x);
    } else if (FORMAT1 != FORMAT0 && second) {
        sums = sliceSums(FORMAT1, quad, x);
    } else {
        sums = sliceSums(FORMAT0, quad, x);
    }

    const uint offset = token * OWN(OUT_STRIDE0, OUT_STRIDE1, OUT_STRIDE2) + 4 * head * ROWS0;
    sums = addUpSlices(sums) * factorOf(matrix.scale, 0, the.books);
    sums = FACTOR * (sums + ownRowsOf(matrix.bias, 0, firstRow, rows));
    if (ROWS1 == 0) {
        sums += ownRowsOf(the.second.bias, offset, firstRow, rows);
        sums += ownRowsOf(the.third.bias, offset, firstRow, rows);
    }
    storeFloats(sums, matrix.target, offset, firstRow, rows);
    if (BYTES_STRIDE > 0) {
        storeBytes(sums, the.second.target, token * BYTES_STRIDE + head * ROWS0 / 32 * kGroupBytes, firstRow, rows);
    }
}
