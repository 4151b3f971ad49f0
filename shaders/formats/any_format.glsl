// Every weight format, by its number.
#include "pieces.glsl"
#include "blocks.glsl"
#include "book_blocks.glsl"

const uint F32 = 0, F16 = 1, Q4_0 = 2, Q4_1 = 3, Q5_0 = 6, Q5_1 = 7, Q8_0 = 8, Q2_K = 10, Q3_K = 11, Q4_K = 12,
           Q5_K = 13, Q6_K = 14, IQ2_XXS = 16, IQ2_XS = 17, IQ3_XXS = 18, IQ1_S = 19, IQ4_NL = 20, IQ3_S = 21,
           IQ2_S = 22, IQ4_XS = 23, IQ1_M = 29, BF16 = 30, MXFP4 = 39, NVFP4 = 40, F8_E4M3 = 43, F8_BLOCK = 255;

INLINE bool isFloat(uint format) {
    const uint id = idOf(format);
    return id == F32 || id == F16 || id == BF16 || id == F8_E4M3 || id == F8_BLOCK;
}

// Whether the two pieces of a group may differ in scale or offset.
INLINE bool scalesEachPiece(uint format) {
    const uint id = idOf(format);
    return id == Q2_K || id == Q3_K || id == Q6_K || id == IQ1_M || id == IQ2_XS || id == IQ2_S || id == NVFP4;
}

INLINE bool hasOffset(uint format) {
    const uint id = idOf(format);
    return id != Q8_0 && id <= Q6_K || id == IQ1_S || id == IQ1_M;
}

// For the formats that are not floats. `group` counts from the row's start.
INLINE Piece unpack(uint format, Quad tile, uint group, uint part) {
    const uint block = group / 8;
    const uint inner = group % 8;
    switch (idOf(format)) {
        case Q4_0: return nibbleBlock(blockOf(tile, group, 18), part, false, false);
        case Q4_1: return nibbleBlock(blockOf(tile, group, 20), part, false, true);
        case Q5_0: return nibbleBlock(blockOf(tile, group, 22), part, true, false);
        case Q5_1: return nibbleBlock(blockOf(tile, group, 24), part, true, true);
        case Q2_K: return q2K(blockOf(tile, block, 84), inner, part);
        case Q3_K: return q3K(blockOf(tile, block, 110), inner, part);
        case Q4_K: return q45K(blockOf(tile, block, 144), inner, part, false);
        case Q5_K: return q45K(blockOf(tile, block, 176), inner, part, true);
        case Q6_K: return q6K(blockOf(tile, block, 210), inner, part);
        case IQ1_S: return iq1S(blockOf(tile, block, 50), inner, part);
        case IQ1_M: return iq1M(blockOf(tile, block, 56), inner, part);
        case IQ2_XXS: return iq2Xxs(blockOf(tile, block, 66), inner, part);
        case IQ2_XS: return iq2Xs(blockOf(tile, block, 74), inner, part);
        case IQ2_S: return iq2S(blockOf(tile, block, 82), inner, part);
        case IQ3_XXS: return iq3Xxs(blockOf(tile, block, 98), inner, part);
        case IQ3_S: return iq3S(blockOf(tile, block, 110), inner, part);
        case IQ4_NL: return iq4Nl(blockOf(tile, group, 18), part);
        case IQ4_XS: return iq4Xs(blockOf(tile, block, 136), inner, part);
        case MXFP4: return mxfp4(blockOf(tile, group, 17), part);
        case NVFP4: return nvfp4(blockOf(tile, group / 2, 36), group % 2, part);
        default: return q80(blockOf(tile, group, 34), part);
    }
}

// For the formats that are.
INLINE vec4 floatColumn(uint format, Quad tile, uint column) {
    switch (idOf(format)) {
        case F32: return uintBitsToFloat(word(tile, 4 * column));
        case F16: return halves(tile, 2 * column);
        case BF16: return uintBitsToFloat(shorts(tile, 2 * column) << 16);
        case F8_E4M3: return e4m3(bytes(tile, column));
        default: {
            const Quad block = blockOf(tile, column / 128, 132);
            return e4m3(bytes(block, 4 + column % 128)) * uintBitsToFloat(word(block, 0));
        }
    }
}

// For any format: the sixteen columns from `first` on, and zeros past the last.
INLINE void decode(uint format, Quad tile, uint first, uint columns, OUT vec4 values[16]) {
    UNROLL for (uint i = 0; i < 16; ++i) values[i] = vec4(0);
    if (first >= columns) return;
    if (isFloat(format)) {
        UNROLL for (uint i = 0; i < 16; ++i) {
            const vec4 column = floatColumn(format, tile, min(first + i, columns - 1));
            values[i] = mix(vec4(0), column, bvec4(first + i < columns));
        }
    } else {
        const Piece piece = unpack(format, tile, first / 32, first / 16 % 2);
        UNROLL for (uint i = 0; i < 16; ++i) {
            values[i] = piece.scale * (codeOf(piece, i) - piece.zero) - piece.minimum;
        }
    }
}
