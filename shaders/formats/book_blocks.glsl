// The formats whose codes are looked up. quant/book_blocks.cpp describes the layouts, and backends/books.cpp the books.

// No magnitude is 0, so negating a byte carries into no other.
INLINE uvec4 withSigns(uvec4 magnitudes, uvec4 signs) {
    const uvec4 ones = spread(signs);
    return (magnitudes ^ (ones << 8) - ones) + ones;
}

// Seven signs are stored. The eighth makes the count of negative values even.
INLINE uvec4 eightSigns(uvec4 bits) { return bits & 127 | uvec4(bitCount(bits & 127)) << 7; }

INLINE vec4 odd(uvec4 n) { return vec4(2 * n + 1); }

// An entry stands for eight columns.
#define EACH_ENTRY UNROLL for (uint e = 0; e < 2; ++e)

INLINE void putIq2Entry(INOUT(Piece) piece, Quad block, uint e, uvec4 index, uvec4 signs) {
    piece.codes[2 * e] = withSigns(lookUp(block, 2 * index), signs);
    piece.codes[2 * e + 1] = withSigns(lookUp(block, 2 * index + 1), signs >> 4);
}

INLINE Piece iq1S(Quad block, uint group, uint part) {
    const uvec4 extra = word(block, 34 + group / 2 * 4) >> group % 2 * 16;
    Piece piece = scaledBy(halves(block, 0) * odd(field(extra, 12, 3)), 0.875);
    piece.zero += 0.25 * vec4(field(extra, 15, 1));
    EACH_ENTRY {
        const uint n = 2 * part + e;
        const uvec4 levels = lookUp(block, field(word(block, 2 + 4 * group), 8 * n, 8) | field(extra, 3 * n, 3) << 8);
        piece.codes[2 * e] = bitsOf(levels, 0, 4);
        piece.codes[2 * e + 1] = bitsOf(levels, 4, 4);
    }
    return piece;
}

// The shift changes every eight weights, so it goes into the codes: a weight is (4 level + raised - 4.5) / 4.
INLINE Piece iq1M(Quad block, uint group, uint part) {
    const uvec4 early = word(block, 48);
    const uvec4 late = word(block, 52);
    const vec4 d = fromHalves(field(early, 12, 4) | early >> 28 << 4 | field(late, 12, 4) << 8 | late >> 28 << 12);
    const uvec4 scale = field(mix(early, late, bvec4(group >= 4)), group / 2 % 2 * 16 + group % 2 * 6 + 3 * part, 3);
    Piece piece = scaledBy(d * 0.25 * odd(scale), 4.5);
    EACH_ENTRY {
        const uint n = 2 * part + e;
        const uvec4 extra = word(block, 32 + group / 2 * 4) >> group % 2 * 16 + 4 * n;
        const uvec4 levels = lookUp(block, field(word(block, 4 * group), 8 * n, 8) | (extra & 7) << 8);
        const uvec4 entry = levels << 2 | mix(uvec4(0), uvec4(0x11111111), equal(extra & 8, uvec4(0)));
        piece.codes[2 * e] = bitsOf(entry, 0, 4);
        piece.codes[2 * e + 1] = bitsOf(entry, 4, 4);
    }
    return piece;
}

INLINE Piece iq2Xxs(Quad block, uint group, uint part) {
    const uvec4 extra = word(block, 2 + 8 * group, 1);
    Piece piece = scaledBy(halves(block, 0) * 0.125 * odd(extra >> 28), 0);
    EACH_ENTRY {
        const uint n = 2 * part + e;
        putIq2Entry(piece, block, e, field(word(block, 2 + 8 * group), 8 * n, 8), eightSigns(extra >> 7 * n));
    }
    return piece;
}

// IQ2_XS and IQ2_S have a nibble of scale for each piece.
INLINE Piece iq2Scaled(Quad block, uint offset, uint group, uint part) {
    const uvec4 scale = field(word(block, offset + group / 4 * 4), group % 4 * 8 + 4 * part, 4);
    return scaledBy(halves(block, 0) * 0.125 * odd(scale), 0);
}

INLINE Piece iq2Xs(Quad block, uint group, uint part) {
    Piece piece = iq2Scaled(block, 66, group, part);
    const uvec4 codes = word(block, 2 + 8 * group + 4 * part);
    EACH_ENTRY putIq2Entry(piece, block, e, field(codes, 16 * e, 9), eightSigns(codes >> 16 * e + 9));
    return piece;
}

INLINE Piece iq2S(Quad block, uint group, uint part) {
    Piece piece = iq2Scaled(block, 74, group, part);
    EACH_ENTRY {
        const uint n = 2 * part + e;
        const uvec4 highBits = field(word(block, 66 + group / 4 * 4), group % 4 * 8 + 2 * n, 2);
        putIq2Entry(piece, block, e, field(word(block, 2 + 4 * group), 8 * n, 8) | highBits << 8,
                    word(block, 34 + 4 * group) >> 8 * n);
    }
    return piece;
}

INLINE Piece iq3Xxs(Quad block, uint group, uint part) {
    const uvec4 extra = word(block, 66 + 4 * group);
    Piece piece = scaledBy(halves(block, 0) * 0.25 * odd(extra >> 28), 0);
    const uvec4 indices = word(block, 2 + 8 * group + 4 * part);
    EACH_WORD {
        const uvec4 signs = eightSigns(extra >> 7 * (2 * part + i / 2)) >> i % 2 * 4;
        piece.codes[i] = withSigns(lookUp(block, field(indices, 8 * i, 8)), signs);
    }
    return piece;
}

INLINE Piece iq3S(Quad block, uint group, uint part) {
    Piece piece = scaledBy(halves(block, 0) * odd(field(word(block, 106), 4 * group, 4)), 0);
    const uvec4 indices = word(block, 2 + 8 * group + 4 * part);
    const uvec4 ninthBits = word(block, 66 + group / 4 * 4) >> group % 4 * 8 + 4 * part;
    const uvec4 signs = word(block, 74 + 4 * group) >> 16 * part;
    EACH_WORD {
        const uvec4 index = field(indices, 8 * i, 8) | field(ninthBits, i, 1) << 8;
        piece.codes[i] = withSigns(lookUp(block, index), signs >> 4 * i);
    }
    return piece;
}

INLINE Piece iq4Nl(Quad block, uint part) {
    Piece piece = scaledBy(halves(block, 0), 0);
    EACH_WORD piece.codes[i] = lookUpNibbles(block, word(block, 2, i) >> 4 * part);
    return piece;
}

INLINE Piece iq4Xs(Quad block, uint group, uint part) {
    const uvec4 scale = field(word(block, 4), 4 * group, 4) | field(shorts(block, 2), 2 * group, 2) << 4;
    Piece piece = scaledBy(halves(block, 0) * (vec4(scale) - 32), 0);
    EACH_WORD piece.codes[i] = lookUpNibbles(block, word(block, 8 + 16 * group, i) >> 4 * part);
    return piece;
}

INLINE Piece mxfp4(Quad block, uint part) {
    // Half of 2^(exponent - 127), which for the two lowest exponents is subnormal.
    const ivec4 exponent = ivec4(bytes(block, 0));
    Piece piece = scaledBy(intBitsToFloat(max(exponent - 1 << 23, exponent + 1 << 21)), 0);
    EACH_WORD piece.codes[i] = lookUpNibbles(block, looseWord(block, 1, i) >> 4 * part);
    return piece;
}

INLINE Piece nvfp4(Quad block, uint group, uint part) {
    const uint n = 2 * group + part;
    const uvec4 scale = field(word(block, 0), 8 * n, 8);
    Piece piece = scaledBy(mix(fromHalves((scale & 127) << 7) * 128, vec4(0), equal(scale, uvec4(127))), 0);
    EACH_WORD piece.codes[i] = lookUpNibbles(block, word(block, 4 + 8 * n, i % 2) >> i / 2 * 4);
    return piece;
}
