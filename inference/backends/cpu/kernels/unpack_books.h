#pragma once

#include "inference/backends/cpu/kernels/unpack.h"
#include "inference/quant/code_books.h"

// The formats whose codes are looked up. quant/book_blocks.cpp describes the layouts.
namespace dray::cpu::DRAY_ISA {

// Signed values are raised by `zero`, because the product of unsigned bytes is the cheaper one.
consteval ByteTable raised(const int8_t (&values)[16], int zero) {
    ByteTable table = {};
    for (int i = 0; i < 16; ++i) table.bytes[i] = table.bytes[16 + i] = static_cast<uint8_t>(values[i] + zero);
    return table;
}

// The same for levels, with their negatives from index 8 on.
consteval ByteTable raised(const int8_t (&levels)[8], int zero) {
    int8_t values[16] = {};
    for (int i = 0; i < 16; ++i) values[i] = static_cast<int8_t>(i < 8 ? levels[i] : -levels[i - 8]);
    return raised(values, zero);
}

// The four codes from 4i on. `signs` has a bit for each of the group's 32.
DRAY_INLINE Words signedCodes(const ByteTable& table, Words levels, Words signs, int i) {
    using Bytes = uint8_t __attribute__((vector_size(32)));
    const Words bits = splat(i % 2 == 0 ? 0x08040201U : 0x80402010U);
    const auto negative = as<Words>(as<Bytes>(byteFourTimes(signs, i / 2) & bits) == as<Bytes>(bits));
    return lookUp(table, levels | (negative & 0x08080808));
}

// Each byte has seven signs, and gets the eighth.
DRAY_INLINE Words withEighthSigns(Words sevens) {
    Words parity = sevens ^ sevens >> 4;
    parity ^= parity >> 2;
    parity ^= parity >> 1;
    return sevens | bitsOf(parity, 0, 1, 7);
}

DRAY_INLINE Words signsOfPackedSevens(Words x) {
    return withEighthSigns((x & 0x7F) | (x << 1 & 0x7F00) | (x << 2 & 0x7F0000) | (x << 3 & 0x7F000000));
}

// `indexOf(e)` names the entry for the eight weights from 8e on.
template <typename IndexOf>
DRAY_INLINE void unpackIq2(const uint32_t* book, IndexOf indexOf, Words signs, WeightGroup& out) {
    static constexpr ByteTable kTable = raised(kIq2Levels, 43);
    DRAY_UNROLL
    for (int e = 0; e < 4; ++e) {
        const Words entry = gather(book, indexOf(e));
        out.codes[2 * e] = signedCodes(kTable, bitsOf(entry, 0, 4), signs, 2 * e);
        out.codes[2 * e + 1] = signedCodes(kTable, bitsOf(entry, 4, 4), signs, 2 * e + 1);
    }
}

// Two numbers of `bits` bits from bit `first` on give the subscales 2n + 1.
DRAY_INLINE void unpackOddSubscales(Words x, int first, int bits, float zero, WeightGroup& out) {
    DRAY_UNROLL
    for (int part = 0; part < 2; ++part) {
        const Words odd = field(x, first + part * bits, bits) * 2 + 1;
        out.subscales[part] = as<Shorts>(odd | odd << 16);
        out.offsets[part] = out.scale * -zero * toFloats(odd);
    }
}

struct Iq1S : Unpacker<Format::IQ1_S, 50, 256, Coding{2}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        const Words extra = word(34 + group / 2 * 4) >> group % 2 * 16;
        DRAY_UNROLL
        for (int e = 0; e < 4; ++e) {
            const Words entry = gather(kIq1Book, field(word(2 + 4 * group), 8 * e, 8) | field(extra, 3 * e, 3, 8));
            out.codes[2 * e] = bitsOf(entry, 0, 4);
            out.codes[2 * e + 1] = bitsOf(entry, 4, 4);
        }
        out.scale = half(0) * toFloats(field(extra, 12, 3, 1) + 1);
        out.offsets[0] = out.scale * (-0.875F - 0.25F * toFloats(field(extra, 15, 1)));
    }
};

// The shift changes every eight weights, so it goes into the codes: a weight is (4 level + up - 4.5) / 4.
struct Iq1M : Unpacker<Format::IQ1_M, 56, 256, Coding{9, Halves::Subscales}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        const Words extras = word(32 + group / 2 * 4);
        DRAY_UNROLL
        for (int e = 0; e < 4; ++e) {
            const int first = group % 2 * 16 + 4 * e;
            const Words levels = gather(kIq1Book, field(word(4 * group), 8 * e, 8) | field(extras, first, 3, 8));
            const auto lowered = as<Words>(as<Ints>(extras << (28 - first)) >> 31);
            const Words entry = levels << 2 | (~lowered & 0x11111111);
            out.codes[2 * e] = bitsOf(entry, 0, 4);
            out.codes[2 * e + 1] = bitsOf(entry, 4, 4);
        }
        const Words d =
            field(word(48), 12, 4) | field(word(48), 28, 4, 4) | field(word(52), 12, 4, 8) | field(word(52), 28, 4, 12);
        out.scale = fromHalves(d) * 0.25F;
        unpackOddSubscales(word(48 + group / 4 * 4), group / 2 % 2 * 16 + group % 2 * 6, 3, 4.5F, out);
    }
};

struct Iq2Xxs : Unpacker<Format::IQ2_XXS, 66, 256, Coding{86}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        const Words extra = word(6 + 8 * group);
        unpackIq2(
            kIq2XxsBook, [&](int e) { return field(word(2 + 8 * group), 8 * e, 8); }, signsOfPackedSevens(extra), out);
        out.scale = half(0) * 0.25F * (0.5F + toFloats(extra >> 28));
        out.offsets[0] = out.scale * -43.0F;
    }
};

struct Iq2Xs : Unpacker<Format::IQ2_XS, 74, 256, Coding{86, Halves::Subscales}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        const Words codes[2] = {word(2 + 8 * group), word(6 + 8 * group)};
        const Words sevens =
            field(codes[0], 9, 7) | field(codes[0], 25, 7, 8) | field(codes[1], 9, 7, 16) | field(codes[1], 25, 7, 24);
        unpackIq2(kIq2XsBook, [&](int e) { return field(codes[e / 2], e % 2 * 16, 9); }, withEighthSigns(sevens), out);
        out.scale = half(0) * 0.125F;
        unpackOddSubscales(word(66 + group / 4 * 4), group % 4 * 8, 4, 43, out);
    }
};

struct Iq2S : Unpacker<Format::IQ2_S, 82, 256, Coding{86, Halves::Subscales}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        const auto indexOf = [&](int e) {
            return field(word(2 + 4 * group), 8 * e, 8) | field(word(66 + group / 4 * 4), group % 4 * 8 + 2 * e, 2, 8);
        };
        unpackIq2(kIq2SBook, indexOf, word(34 + 4 * group), out);
        out.scale = half(0) * 0.125F;
        unpackOddSubscales(word(74 + group / 4 * 4), group % 4 * 8, 4, 43, out);
    }
};

struct Iq3Xxs : Unpacker<Format::IQ3_XXS, 98, 256, Coding{124}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        static constexpr ByteTable kTable = raised(kIq3XxsLevels, 62);
        const Words extra = word(66 + 4 * group);
        const Words signs = signsOfPackedSevens(extra);
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) {
            const Words index = field(word(2 + 8 * group + i / 4 * 4), i % 4 * 8, 8);
            out.codes[i] = signedCodes(kTable, gather(kIq3XxsBook, index), signs, i);
        }
        out.scale = half(0) * 0.5F * (0.5F + toFloats(extra >> 28));
        out.offsets[0] = out.scale * -62.0F;
    }
};

struct Iq3S : Unpacker<Format::IQ3_S, 110, 256, Coding{30}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        static constexpr ByteTable kTable = raised(kIq3SLevels, 15);
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) {
            const Words index = field(word(2 + 8 * group + i / 4 * 4), i % 4 * 8, 8) |
                                field(word(66 + group / 4 * 4), group % 4 * 8 + i, 1, 8);
            out.codes[i] = signedCodes(kTable, gather(kIq3SBook, index), word(74 + 4 * group), i);
        }
        out.scale = half(0) * toFloats(field(word(106), 4 * group, 4, 1) + 1);
        out.offsets[0] = out.scale * -15.0F;
    }
};

constexpr ByteTable kIq4Table = raised(kIq4Values, 0);
constexpr ByteTable kFp4Table = raised(kFp4TwiceValues, 12);

struct Iq4Nl : Unpacker<Format::IQ4_NL, 18, 32, Coding{0}> {
    DRAY_INLINE void unpack(int /*group*/, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = lookUp(kIq4Table, nibbles(2, i));
        out.scale = half(0);
    }
};

struct Iq4Xs : Unpacker<Format::IQ4_XS, 136, 256, Coding{0}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = lookUp(kIq4Table, nibbles(8 + 16 * group, i));
        const Words scale = field(word(4), 4 * group, 4) | field(loadShorts(data + kTileRows * 2), 2 * group, 2, 4);
        out.scale = half(0) * (toFloats(scale) - 32.0F);
    }
};

struct Mxfp4 : Unpacker<Format::MXFP4, 17, 32, Coding{24}> {
    DRAY_INLINE void unpack(int /*group*/, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = lookUp(kFp4Table, nibbles(1, i));
        // Half of 2^(exponent - 127), which for the two lowest exponents is subnormal.
        const Ints exponent = loadSignedBytes(data) & 255;
        out.scale = as<Floats>(max((exponent - 1) * (1 << 23), (exponent + 1) << 21));
        out.offsets[0] = out.scale * -12.0F;
    }
};

struct Nvfp4 : Unpacker<Format::NVFP4, 36, 64, Coding{24, Halves::Scales}> {
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) {
            out.codes[i] = lookUp(kFp4Table, bitsOf(word(4 + 16 * group + i / 4 * 8 + i % 2 * 4), i / 2 % 2 * 4, 4));
        }
        // In a half's fields, an E4M3 number is 256 times too small.
        const auto scaleOf = [&](int part) {
            const int first = 16 * group + 8 * part;
            return field(word(0), first, 8) == 0x7F ? Floats{} : fromHalves(field(word(0), first, 7, 7)) * 128.0F;
        };
        out.scale = scaleOf(0);
        out.secondScale = scaleOf(1);
        out.offsets[0] = out.scale * -12.0F;
        out.offsets[1] = out.secondScale * -12.0F;
    }
};

}  // namespace dray::cpu::DRAY_ISA
