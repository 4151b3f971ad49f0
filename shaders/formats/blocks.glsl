// Each format's way to a Piece: the first or second `part` of a block's `group` of 32 columns.
// quant/blocks.cpp describes the layouts.

// Q4_0, Q4_1, Q5_0 and Q5_1.
INLINE Piece nibbleBlock(Quad block, uint part, bool fifthBits, bool minimum) {
    Piece piece = scaledBy(halves(block, 0), minimum ? 0 : fifthBits ? 16 : 8);
    if (minimum) piece.minimum = -halves(block, 2);
    const uint start = minimum ? 4 : 2;
    EACH_WORD {
        piece.codes[i] = bitsOf(word(block, start + (fifthBits ? 4 : 0), i), 4 * part, 4);
        if (fifthBits) piece.codes[i] |= spread(word(block, start) >> 16 * part + 4 * i) << 4;
    }
    return piece;
}

INLINE Piece q80(Quad block, uint part) {
    Piece piece = scaledBy(halves(block, 0), 0);
    EACH_WORD piece.codes[i] = word(block, 2 + 16 * part, i);
    return piece;
}

// 64 bytes with two bits for each of 256 codes.
INLINE uvec4 bitPairs(Quad block, uint offset, uint group, uint part, uint i) {
    return bitsOf(word(block, offset + group / 4 * 32 + 16 * part, i), group % 4 * 2, 2);
}

INLINE Piece q2K(Quad block, uint group, uint part) {
    const uvec4 scales = word(block, group / 2 * 4) >> group % 2 * 16 + 8 * part;
    Piece piece = scaledBy(halves(block, 80) * vec4(scales & 15), 0);
    piece.minimum = halves(block, 82) * vec4(field(scales, 4, 4));
    EACH_WORD piece.codes[i] = bitPairs(block, 16, group, part, i);
    return piece;
}

INLINE Piece q3K(Quad block, uint group, uint part) {
    const uint first = group % 2 * 16 + 8 * part;
    const uvec4 scale = field(word(block, 96 + group / 2 % 2 * 4), first + group / 4 * 4, 4) |
                        field(word(block, 104), first + group / 2 * 2, 2) << 4;
    Piece piece = scaledBy(halves(block, 108) * (vec4(scale) - 32), 4);
    EACH_WORD piece.codes[i] = bitPairs(block, 32, group, part, i) | bitsOf(word(block, 16 * part, i), group, 1) << 2;
    return piece;
}

// Q4_K and Q5_K.
INLINE Piece q45K(Quad block, uint group, uint part, bool fifthBits) {
    const uint first = group % 4 * 8;
    const uvec4 scales = word(block, 4) >> first;
    const uvec4 minimums = word(block, 8) >> first;
    const uvec4 lowBits = word(block, 12) >> first;
    const bvec4 late = bvec4(group >= 4);
    Piece piece = scaledBy(halves(block, 0) * vec4(mix(scales & 63, lowBits & 15 | scales >> 2 & 48, late)), 0);
    piece.minimum = halves(block, 2) * vec4(mix(minimums & 63, lowBits >> 4 & 15 | minimums >> 2 & 48, late));
    EACH_WORD {
        piece.codes[i] = bitsOf(word(block, (fifthBits ? 48 : 16) + group / 2 * 32 + 16 * part, i), group % 2 * 4, 4);
        if (fifthBits) piece.codes[i] |= bitsOf(word(block, 16 + 16 * part, i), group, 1) << 4;
    }
    return piece;
}

INLINE Piece q6K(Quad block, uint group, uint part) {
    const ivec4 scale = bitfieldExtract(ivec4(word(block, 192 + group / 2 * 4)), int(group % 2 * 16 + 8 * part), 8);
    Piece piece = scaledBy(halves(block, 208) * vec4(scale), 32);
    EACH_WORD {
        piece.codes[i] = bitsOf(word(block, group / 4 * 64 + group % 2 * 32 + 16 * part, i), group % 4 / 2 * 4, 4) |
                         bitPairs(block, 128, group, part, i) << 4;
    }
    return piece;
}

// In a half's fields, an E4M3 number is 256 times too small.
INLINE vec4 e4m3(uvec4 bits) {
    const uvec4 nan = mix(uvec4(0), uvec4(0x7E00), equal(bits & 127, uvec4(127)));
    return fromHalves((bits & 127) << 7 | (bits & 128) << 8 | nan) * 256;
}
