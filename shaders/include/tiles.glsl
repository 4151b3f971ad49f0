// Reads a matrix that is kept as backends/tiles.h says. A thread works on four of a tile's eight rows, so every
// vector here has a component for each.

// The code book of the format in use, if it has one.
layout(constant_id = 1) const uint BOOK_WORDS = 1;
shared uint book[BOOK_WORDS];

// For the whole workgroup.
void loadBook(uint format, Pointer books, uint thread, uint threads) {
    if (BOOK_WORDS == 1) return;
    Words words = Words(at(books, (format >> 20) * 64));
    for (uint i = thread; i < (format >> 8 & 4095); i += threads) book[i] = words.at[i];
    barrier();
}

struct Quad {
    Pointer start;  // of the tile, or of one of its blocks
    uint side;      // 0 for the tile's first four rows
};

uvec4 lookUp(Quad block, uvec4 index) { return uvec4(book[index.x], book[index.y], book[index.z], book[index.w]); }

// The values that the low nibbles of four bytes stand for.
uvec4 lookUpNibbles(Quad block, uvec4 x) {
    return lookUp(block, x & 15) | lookUp(block, x >> 8 & 15) << 8 | lookUp(block, x >> 16 & 15) << 16 |
           lookUp(block, x >> 24 & 15) << 24;
}

// A matrix ends with a whole tile. Quads past it repeat the last, for results that nobody stores.
Quad quadOf(Pointer matrix, uint index, uint rows, uint rowBytes) {
    return Quad(advance(matrix, min(index / 2, (rows - 1) / 8) * 8 * rowBytes), index % 2);
}

Quad blockOf(Quad tile, uint index, uint blockBytes) {
    return Quad(advance(tile.start, index * 8 * blockBytes), tile.side);
}

// Offsets are those of a block in a file.
uvec4 word(Quad block, uint offset, uint index) {
    return WordQuads(at(block.start, 8 * offset + 16 * block.side)).at[2 * index];
}

uvec4 word(Quad block, uint offset) { return word(block, offset, 0); }

uvec2 shortPairs(Quad block, uint offset) { return WordPairs(at(block.start, 8 * offset + 8 * block.side)).at[0]; }

uvec4 shorts(Quad block, uint offset) { return shortPairs(block, offset).xxyy >> uvec4(0, 16, 0, 16) & 0xFFFF; }

vec4 halves(Quad block, uint offset) {
    const uvec2 pairs = shortPairs(block, offset);
    return vec4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y));
}

uvec4 bytes(Quad block, uint offset) {
    return uvec4(Words(at(block.start, 8 * offset + 4 * block.side)).at[0]) >> uvec4(0, 8, 16, 24) & 255;
}

// Blocks of 17 bytes leave a tile's words aligned to 8 bytes only.
uvec4 looseWord(Quad block, uint offset, uint index) {
    WordPairs pairs = WordPairs(at(block.start, 8 * offset + 16 * block.side));
    return uvec4(pairs.at[4 * index], pairs.at[4 * index + 1]);
}

vec4 fromHalves(uvec4 bits) {
    return vec4(unpackHalf2x16(bits.x | bits.y << 16), unpackHalf2x16(bits.z | bits.w << 16));
}
