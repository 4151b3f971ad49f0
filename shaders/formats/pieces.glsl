// What every format is decoded to. The files in this folder are both GLSL and CUDA C++: whoever includes them first
// defines Quad and its readers, and the macros INLINE, UNROLL, OUT and INOUT.

// A format, as the host describes it: GGUF's number, its book's length, and where that starts.
INLINE uint idOf(uint format) { return format & 255; }

INLINE uvec4 field(uvec4 x, uint first, uint bits) { return x >> first & (1u << bits) - 1; }

// The same field of each byte.
INLINE uvec4 bitsOf(uvec4 x, uint first, uint bits) { return x >> first & 0x01010101u * ((1u << bits) - 1); }

// The lowest four bits, one to a byte.
INLINE uvec4 spread(uvec4 bits) { return (bits & 15) * 0x00204081u & 0x01010101u; }

// Sixteen columns of a quad. A weight is scale * (code - zero) - minimum.
struct Piece {
    uvec4 codes[4];  // a signed byte for each column
    vec4 scale;
    vec4 zero;
    vec4 minimum;
};

INLINE Piece scaledBy(vec4 scale, float zero) {
    Piece piece;
    piece.scale = scale;
    piece.zero = vec4(zero);
    piece.minimum = vec4(0);
    return piece;
}

INLINE vec4 offsetOf(Piece piece) { return -piece.scale * piece.zero - piece.minimum; }

INLINE vec4 codeOf(Piece piece, uint column) {
    return vec4(bitfieldExtract(ivec4(piece.codes[column / 4]), int(column % 4 * 8), 8));
}

#define EACH_WORD UNROLL for (uint i = 0; i < 4; ++i)
