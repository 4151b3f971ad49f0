#pragma once

#include "inference/backends/cpu/kernels/weight_group.h"

// Each format's way into a WeightGroup. quant/blocks.cpp describes the layouts.
namespace dray::cpu::DRAY_ISA {

template <Format kId, int kBlockBytes, int kBlockValues, Coding kCodes>
struct Unpacker : Band {
    static constexpr Format kFormat = kId;
    static constexpr int kBytes = kBlockBytes;
    static constexpr int kGroups = kBlockValues / kGroupValues;
    static constexpr Coding kCoding = kCodes;
    // Unrolling the loop over a block's groups makes every shift and offset a constant.
    static constexpr int kUnrolled = kGroups;

    // Sixteen bytes that hold the first 16 codes in their low nibbles.
    DRAY_INLINE Words nibbles(int offset, int i) const { return bitsOf(word(offset + i % 4 * 4), i / 4 * 4, 4); }
    // 32 bits, one for each code. The product spreads four of them over four bytes.
    DRAY_INLINE Words fifthBits(int offset, int i) const {
        return field(word(offset), 4 * i, 4) * 0x02040810 & 0x10101010;
    }
    // 64 bytes with two bits for each of 256 codes.
    DRAY_INLINE Words bitPairs(int offset, int group, int i, int to = 0) const {
        return bitsOf(word(offset + group / 4 * 32 + 4 * i), group % 4 * 2, 2, to);
    }
};

struct Q40 : Unpacker<Format::Q4_0, 18, 32, Coding{15}> {
    DRAY_INLINE void unpack(int /*group*/, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = nibbles(2, i);
        out.scale = half(0);
        out.offsets[0] = out.scale * -8.0F;
    }
};

struct Q50 : Unpacker<Format::Q5_0, 22, 32, Coding{31}> {
    DRAY_INLINE void unpack(int /*group*/, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = nibbles(6, i) | fifthBits(2, i);
        out.scale = half(0);
        out.offsets[0] = out.scale * -16.0F;
    }
};

struct Q41 : Unpacker<Format::Q4_1, 20, 32, Coding{15}> {
    DRAY_INLINE void unpack(int /*group*/, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = nibbles(4, i);
        out.scale = half(0);
        out.offsets[0] = half(2);
    }
};

struct Q51 : Unpacker<Format::Q5_1, 24, 32, Coding{31}> {
    DRAY_INLINE void unpack(int /*group*/, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = nibbles(8, i) | fifthBits(4, i);
        out.scale = half(0);
        out.offsets[0] = half(2);
    }
};

struct Q80 : Unpacker<Format::Q8_0, 34, 32, Coding{0}> {
    DRAY_INLINE void unpack(int /*group*/, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = word(2 + 4 * i);
        out.scale = half(0);
    }
};

struct Q2K : Unpacker<Format::Q2_K, 84, 256, Coding{3, Halves::Subscales}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = bitPairs(16, group, i);
        out.scale = half(80);
        DRAY_UNROLL
        for (int part = 0; part < 2; ++part) {
            const int index = group % 2 * 2 + part;
            out.subscales[part] = as<Shorts>(byteFourTimes(word(group / 2 * 4), index)) & 15;
            out.offsets[part] = -half(82) * toFloats(field(word(group / 2 * 4), 8 * index + 4, 4));
        }
    }
};

struct Q3K : Unpacker<Format::Q3_K, 110, 256, Coding{7, Halves::Subscales}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = bitPairs(32, group, i) | bitsOf(word(4 * i), group, 1, 2);
        out.scale = half(108);
        const Words scales =
            bitsOf(word(96 + group / 2 % 2 * 4), group / 4 * 4, 4) | bitsOf(word(104), group / 2 * 2, 2, 4);
        DRAY_UNROLL
        for (int part = 0; part < 2; ++part) {
            out.subscales[part] = signedByteTwice(scales, group % 2 * 2 + part) - 32;
            out.offsets[part] = out.scale * -4.0F * toFloats(out.subscales[part]);
        }
    }
};

DRAY_INLINE void unpackScaleAndMinimum(const Band& block, int group, WeightGroup& out) {
    const auto sixBits = [&](int offset, int nibble) {
        if (group < 4) return bitsOf(block.word(offset), 0, 6);
        return bitsOf(block.word(12), nibble, 4) | bitsOf(block.word(offset), 6, 2, 4);
    };
    out.scale = block.half(0) * byteOf(sixBits(4, 0), group % 4);
    out.offsets[0] = -block.half(2) * byteOf(sixBits(8, 4), group % 4);
}

struct Q4K : Unpacker<Format::Q4_K, 144, 256, Coding{15}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = bitsOf(word(16 + group / 2 * 32 + 4 * i), group % 2 * 4, 4);
        unpackScaleAndMinimum(*this, group, out);
    }
};

struct Q5K : Unpacker<Format::Q5_K, 176, 256, Coding{31}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) {
            out.codes[i] =
                bitsOf(word(48 + group / 2 * 32 + 4 * i), group % 2 * 4, 4) | bitsOf(word(16 + 4 * i), group, 1, 4);
        }
        unpackScaleAndMinimum(*this, group, out);
    }
};

struct Q6K : Unpacker<Format::Q6_K, 210, 256, Coding{63, Halves::Subscales}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) {
            out.codes[i] = bitsOf(word(group / 4 * 64 + group % 2 * 32 + 4 * i), group % 4 / 2 * 4, 4) |
                           bitPairs(128, group, i, 4);
        }
        out.scale = half(208);
        DRAY_UNROLL
        for (int part = 0; part < 2; ++part) {
            out.subscales[part] = signedByteTwice(word(192 + group / 2 * 4), group % 2 * 2 + part);
            out.offsets[part] = out.scale * -32.0F * toFloats(out.subscales[part]);
        }
    }
};

}  // namespace dray::cpu::DRAY_ISA
