#pragma once

#include "inference/backends/cuda/kernels/glsl.h"
#include "inference/backends/cuda/kernels/numbers.h"

// The shaders' decoders, over readers like those of shaders/include/tiles.glsl. A thread works on four of a tile's
// eight rows, so every vector has a component for each.
namespace dray::cuda::glsl {

struct Quad {
    Address start;  // of the tile, or of one of its blocks
    uint side;      // 0 for the tile's first four rows
    Address book;
};

INLINE Quad quadOf(const Matrices& matrices, Address matrix, int index) {
    return {matrix + index / 2 * 8 * matrices.rowBytes, static_cast<uint>(index % 2), matrices.book};
}

INLINE Quad blockOf(Quad tile, uint index, uint blockBytes) {
    return {tile.start + index * 8 * blockBytes, tile.side, tile.book};
}

// The eight rows' fields of `width` bytes lie together. Offsets are those of a block in a file.
template <typename T>
INLINE T fieldsAt(Quad block, uint offset, uint width) {
    return __ldg(at<T>(block.start + 8 * offset + 4 * width * block.side));
}

INLINE uvec4 word(Quad block, uint offset, uint index = 0) {
    const auto words = fieldsAt<uint4>(block, offset + 4 * index, 4);
    return {words.x, words.y, words.z, words.w};
}

INLINE uvec4 looseWord(Quad block, uint offset, uint index) {
    const auto first = fieldsAt<uint2>(block, offset + 4 * index, 4);
    const auto second = fieldsAt<uint2>(block, offset + 4 * index + 1, 4);
    return {first.x, first.y, second.x, second.y};
}

INLINE uvec4 shorts(Quad block, uint offset) {
    const auto pairs = fieldsAt<uint2>(block, offset, 2);
    return {pairs.x & 0xFFFF, pairs.x >> 16, pairs.y & 0xFFFF, pairs.y >> 16};
}

INLINE uvec4 bytes(Quad block, uint offset) {
    return uvec4(fieldsAt<uint>(block, offset, 1)) >> uvec4(0, 8, 16, 24) & 255;
}
INLINE vec4 fromHalves(uvec4 bits) { return {fromHalf(bits.x), fromHalf(bits.y), fromHalf(bits.z), fromHalf(bits.w)}; }
INLINE vec4 halves(Quad block, uint offset) { return fromHalves(shorts(block, offset)); }

// A book is at most 8 KiB, and stays in the L1 cache.
INLINE uvec4 lookUp(Quad block, uvec4 index) {
    const uint* book = at<uint>(block.book);
    return {__ldg(book + index.x), __ldg(book + index.y), __ldg(book + index.z), __ldg(book + index.w)};
}

// The values that the low nibbles of four bytes stand for. Sixteen bytes fit in registers, and are picked from there.
INLINE uvec4 lookUpNibbles(Quad block, uvec4 x) {
    uint table[4];
    UNROLL for (int i = 0; i < 4; ++i) {
        const uint4 four = __ldg(at<uint4>(block.book) + i);
        table[i] = four.x | four.y << 8 | four.z << 16 | four.w << 24;
    }
    const auto pick = [&](uint nibbles) {
        const uint low = nibbles & 0x07070707;
        const uint selector = __byte_perm(low | low >> 4, 0, 0x4420);
        const uint late = (nibbles >> 3 & 0x01010101) * 255;
        return (__byte_perm(table[0], table[1], selector) & ~late) | (__byte_perm(table[2], table[3], selector) & late);
    };
    return {pick(x.x), pick(x.y), pick(x.z), pick(x.w)};
}

#define OUT
#define INOUT(Type) Type&  // NOLINT(bugprone-macro-parentheses)
#include "shaders/formats/any_format.glsl"

}  // namespace dray::cuda::glsl
