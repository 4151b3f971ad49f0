#pragma once

#include "inference/backends/cpu/kernels/unpack.h"
#include "inference/quant/code_books.h"

// The formats whose codes are looked up. quant/book_blocks.cpp describes the layouts.
namespace dray::cpu::DRAY_ISA {

// Signed values are raised by `zero`, because the product of unsigned bytes is the cheaper one.
consteval ByteTable raised(const int8_t (&values)[16], int zero) {
    ByteTable table = {};
    for (int i = 0; i < 4 * kLanes; ++i) table.bytes[i] = static_cast<uint8_t>(values[i % 16] + zero);
    return table;
}

// The same for levels, with their negatives from index 8 on.
consteval ByteTable raised(const int8_t (&levels)[8], int zero) {
    int8_t values[16] = {};
    for (int i = 0; i < 16; ++i) values[i] = static_cast<int8_t>(i < 8 ? levels[i] : -levels[i - 8]);
    return raised(values, zero);
}

// Look-ups take most of these formats' time, and go lane by lane. So a block's indices are all written out first.
template <Format kId, int kBlockBytes, Coding kCodes, int kEntries = 4>
struct BookUnpacker : Unpacker<kId, kBlockBytes, 256, kCodes> {
    static constexpr int kUnrolled = 2;  // more would not stay in the cache of decoded instructions

    // Of every four entries of a group, one pair is the first and the third, and the next pair the two others.
    // `pairOf(group, pair)` gives their indices, 16 bits each.
    template <typename PairOf>
    DRAY_INLINE void writeIndices(PairOf pairOf) {
        DRAY_UNROLL_HOT(8)
        for (int group = 0; group < 8; ++group) {
            DRAY_UNROLL
            for (int pair = 0; pair < kEntries / 2; ++pair) store(indices[group][pair], pairOf(group, pair));
        }
    }

    // The levels of the eight weights from 8e on: the first four in the bytes' low nibbles, the others above them.
    DRAY_INLINE Words levels(const uint32_t* book, int group, int e) const {
        const auto entry = [&](int i) DRAY_INLINE_LAMBDA {
            return gather(book, indices[group][i / 4 * 2 + i % 2] + i / 2 % 2);
        };
        if constexpr (kEntries == 4) return entry(e);
        return entry(2 * e) | entry(2 * e + 1) << 4;
    }

    DRAY_INLINE void unpackLevels(const uint32_t* book, int group, WeightGroup& out) const {
        DRAY_UNROLL
        for (int e = 0; e < 4; ++e) {
            const Words nibbles = levels(book, group, e);
            out.codes[2 * e] = bitsOf(nibbles, 0, 4);
            out.codes[2 * e + 1] = bitsOf(nibbles, 4, 4);
        }
    }

    // `signs` has a bit for each of the group's weights.
    DRAY_INLINE void unpackSigned(const uint32_t* book, const ByteTable& table, int group, Words signs,
                                  WeightGroup& out) const {
        DRAY_UNROLL
        for (int e = 0; e < 4; ++e) {
            // Each nibble keeps its own sign's bit, which the sum carries to its top.
            const Words negative = ((byteFourTimes(signs, e) & 0x88442211) + 0x00446677) & 0x88888888;
            const Words nibbles = levels(book, group, e) | negative;
            out.codes[2 * e] = lookUp(table, bitsOf(nibbles, 0, 4));
            out.codes[2 * e + 1] = lookUp(table, bitsOf(nibbles, 4, 4));
        }
    }

    alignas(Words) uint16_t indices[8][kEntries / 2][2 * kLanes];
};

// The low bytes of a pair of indices.
DRAY_INLINE Words bytePair(Words x, int pair) { return pair % 2 == 0 ? x & 0x00FF00FF : pickBytes(x, 0x80038001); }

// Their high bytes, from numbers of `bits` bits that lie side by side from bit `first` on.
DRAY_INLINE Words highPair(Words x, int pair, int first, int bits) {
    first += (pair / 2 * 4 + pair % 2) * bits;
    return field(x, first, bits, 8) | field(x, first + 2 * bits, bits, 24);
}

// Each byte has seven signs, and gets the eighth, which makes their number even.
DRAY_INLINE Words withEighthSigns(Words sevens) {
    static constexpr ByteTable kParity =
        raised({0, -128, -128, 0, -128, 0, 0, -128, -128, 0, 0, -128, 0, -128, -128, 0}, 0);
    return sevens | lookUp(kParity, bitsOf(sevens ^ sevens >> 4, 0, 4));
}

DRAY_INLINE Words signsOfPackedSevens(Words x) {
    const Words pairs = (x & 0x3FFF) | (x << 2 & 0x3FFF0000);
    return withEighthSigns((pairs & 0x007F007F) | (pairs << 1 & 0x7F007F00));
}

// The two lowest numbers of `bits` bits give the subscales 2n + 1.
DRAY_INLINE void unpackOddSubscales(Words x, int bits, float zero, WeightGroup& out) {
    const Words twice = pickBytes(x << 1, 0x01000100);
    DRAY_UNROLL
    for (int part = 0; part < 2; ++part) {
        const Words odd = (twice >> part * bits & ((1U << bits) - 1) * 0x00020002) | 0x00010001;
        out.subscales[part] = as<Shorts>(odd);
        out.offsets[part] = out.scale * (-zero / 0x00010001) * toFloats(odd);
    }
}

constexpr ByteTable kIq2Table = raised(kIq2Levels, 43);

struct Iq1S : BookUnpacker<Format::IQ1_S, 50, Coding{2}> {
    DRAY_INLINE Words extra(int group) const { return word(34 + group / 2 * 4) >> group % 2 * 16; }

    DRAY_INLINE void prepare() {
        writeIndices([&](int group, int pair) DRAY_INLINE_LAMBDA {
            return bytePair(word(2 + 4 * group), pair) | highPair(extra(group), pair, 0, 3);
        });
    }
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        unpackLevels(kIq1Book, group, out);
        out.scale = half(0) * toFloats(field(extra(group), 12, 3, 1) + 1);
        out.offsets[0] = out.scale * (-0.875F - 0.25F * toFloats(field(extra(group), 15, 1)));
    }
};

// The shift changes every eight weights, so it goes into the codes: a weight is (4 level + up - 4.5) / 4.
struct Iq1M : BookUnpacker<Format::IQ1_M, 56, Coding{9, Halves::Subscales}> {
    DRAY_INLINE void prepare() {
        writeIndices([&](int group, int pair) DRAY_INLINE_LAMBDA {
            const Words nibbles = bitsOf(word(32 + group / 2 * 4), 4 * pair, 4);
            return bytePair(word(4 * group), pair) | pickBytes(nibbles, group % 2 == 0 ? 0x01800080 : 0x03800280);
        });
        const Words d =
            field(word(48), 12, 4) | field(word(48), 28, 4, 4) | field(word(52), 12, 4, 8) | field(word(52), 28, 4, 12);
        scale = fromHalves(d) * 0.25F;
    }
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        unpackLevels(kIq1ShiftedBook.entries, group, out);
        out.scale = scale;
        unpackOddSubscales(word(48 + group / 4 * 4) >> (group / 2 % 2 * 16 + group % 2 * 6), 3, 4.5F, out);
    }

    Floats scale;
};

struct Iq2Xxs : BookUnpacker<Format::IQ2_XXS, 66, Coding{86}> {
    DRAY_INLINE void prepare() {
        writeIndices([&](int group, int pair) DRAY_INLINE_LAMBDA { return bytePair(word(2 + 8 * group), pair); });
    }
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        const Words extra = word(6 + 8 * group);
        unpackSigned(kIq2XxsBook, kIq2Table, group, signsOfPackedSevens(extra), out);
        out.scale = half(0) * 0.25F * (0.5F + toFloats(extra >> 28));
        out.offsets[0] = out.scale * -43.0F;
    }
};

struct Iq2Xs : BookUnpacker<Format::IQ2_XS, 74, Coding{86, Halves::Subscales}> {
    DRAY_INLINE Words codes(int group, int pair) const { return word(2 + 8 * group + 4 * pair); }

    DRAY_INLINE void prepare() {
        writeIndices([&](int group, int pair) DRAY_INLINE_LAMBDA {
            return field(codes(group, 0), 16 * pair, 9) | field(codes(group, 1), 16 * pair, 9, 16);
        });
    }
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        const Words highBytes = pickBytes(codes(group, 0), 0x80800301) | pickBytes(codes(group, 1), 0x03018080);
        unpackSigned(kIq2XsBook, kIq2Table, group, withEighthSigns(bitsOf(highBytes, 1, 7)), out);
        out.scale = half(0) * 0.125F;
        unpackOddSubscales(word(66 + group / 4 * 4) >> group % 4 * 8, 4, 43, out);
    }
};

struct Iq2S : BookUnpacker<Format::IQ2_S, 82, Coding{86, Halves::Subscales}> {
    DRAY_INLINE void prepare() {
        writeIndices([&](int group, int pair) DRAY_INLINE_LAMBDA {
            return bytePair(word(2 + 4 * group), pair) | highPair(word(66 + group / 4 * 4), pair, group % 4 * 8, 2);
        });
    }
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        unpackSigned(kIq2SBook, kIq2Table, group, word(34 + 4 * group), out);
        out.scale = half(0) * 0.125F;
        unpackOddSubscales(word(74 + group / 4 * 4) >> group % 4 * 8, 4, 43, out);
    }
};

struct Iq3Xxs : BookUnpacker<Format::IQ3_XXS, 98, Coding{124}, 8> {
    DRAY_INLINE void prepare() {
        writeIndices([&](int group, int pair)
                         DRAY_INLINE_LAMBDA { return bytePair(word(2 + 8 * group + pair / 2 * 4), pair); });
    }
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        static constexpr ByteTable kTable = raised(kIq3XxsLevels, 62);
        const Words extra = word(66 + 4 * group);
        unpackSigned(kIq3XxsBook, kTable, group, signsOfPackedSevens(extra), out);
        out.scale = half(0) * 0.5F * (0.5F + toFloats(extra >> 28));
        out.offsets[0] = out.scale * -62.0F;
    }
};

struct Iq3S : BookUnpacker<Format::IQ3_S, 110, Coding{30}, 8> {
    DRAY_INLINE void prepare() {
        writeIndices([&](int group, int pair) DRAY_INLINE_LAMBDA {
            return bytePair(word(2 + 8 * group + pair / 2 * 4), pair) |
                   highPair(word(66 + group / 4 * 4), pair, group % 4 * 8, 1);
        });
    }
    DRAY_INLINE void unpack(int group, WeightGroup& out) const {
        static constexpr ByteTable kTable = raised(kIq3SLevels, 15);
        unpackSigned(kIq3SBook, kTable, group, word(74 + 4 * group), out);
        out.scale = half(0) * toFloats(field(word(106) >> 4 * group, 0, 4, 1) + 1);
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
        const Words scale = field(word(4), 4 * group, 4) | field(widened(at<LaneShorts>(2)), 2 * group, 2, 4);
        out.scale = half(0) * (toFloats(scale) - 32.0F);
    }
};

struct Mxfp4 : Unpacker<Format::MXFP4, 17, 32, Coding{24}> {
    DRAY_INLINE void unpack(int /*group*/, WeightGroup& out) const {
        DRAY_UNROLL
        for (int i = 0; i < 8; ++i) out.codes[i] = lookUp(kFp4Table, nibbles(1, i));
        // Half of 2^(exponent - 127), which for the two lowest exponents is subnormal.
        const Ints exponent = widened(at<LaneBytes>(0)) & 255;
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
