#pragma once

// GCC 12 takes the undefined vectors in its own intrinsics for mistakes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

// The primitives of simd_portable.h, which says what each does, for AVX-512 (F, BW, DQ and VL), and its VNNI.
namespace dray::cpu::DRAY_ISA {

DRAY_INLINE __m512i raw(auto vector) { return as<__m512i>(vector); }

DRAY_INLINE Floats multiplyAdd(Floats a, Floats b, Floats sum) { return _mm512_fmadd_ps(a, b, sum); }
DRAY_INLINE Ints rounded(Floats x) { return as<Ints>(_mm512_cvtps_epi32(x)); }

template <typename Vector>
DRAY_INLINE Vector loadTiles(const std::byte* from, int64_t tileBytes) {
    const std::byte* next = from + tileBytes;
    if constexpr (sizeof(Vector) == 64) {
        return as<Vector>(_mm512_inserti64x4(_mm512_castsi256_si512(load<__m256i>(from)), load<__m256i>(next), 1));
    } else if constexpr (sizeof(Vector) == 32) {
        return as<Vector>(_mm256_set_m128i(load<__m128i>(next), load<__m128i>(from)));
    } else {
        return as<Vector>(_mm_set_epi64x(load<int64_t>(next), load<int64_t>(from)));
    }
}

DRAY_INLINE __mmask16 firstLanes(int count) { return count > 0 ? (1U << count) - 1 : 0; }
DRAY_INLINE Floats loadPart(const float* from, int count) { return _mm512_maskz_loadu_ps(firstLanes(count), from); }
DRAY_INLINE void storePart(float* to, Floats x, int count) { _mm512_mask_storeu_ps(to, firstLanes(count), x); }

DRAY_INLINE Words widened(LaneShorts x) { return as<Words>(_mm512_cvtepu16_epi32(as<__m256i>(x))); }
DRAY_INLINE Ints widened(LaneBytes x) { return as<Ints>(_mm512_cvtepi8_epi32(as<__m128i>(x))); }
DRAY_INLINE Floats fromHalves(LaneShorts halves) { return _mm512_cvtph_ps(as<__m256i>(halves)); }
DRAY_INLINE Floats fromHalves(Words halves) { return _mm512_cvtph_ps(_mm512_cvtepi32_epi16(raw(halves))); }
DRAY_INLINE Floats fromE4m3(LaneBytes x) {
    return fromHalves(as<LaneShorts>(_mm256_cvtepi8_epi16(as<__m128i>(x))) << 7 & 0xBF80);
}
DRAY_INLINE void storeHalves(void* to, Floats x) { store(to, _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)); }

DRAY_INLINE void storeBytes(int8_t* to, const Ints (&x)[2]) {
    store(to, _mm512_cvtepi32_epi8(raw(x[0])));
    store(to + kLanes, _mm512_cvtepi32_epi8(raw(x[1])));
}

DRAY_INLINE Shorts multiplyBytes(Words unsignedBytes, Words signedBytes) {
    return as<Shorts>(_mm512_maddubs_epi16(raw(unsignedBytes), raw(signedBytes)));
}
DRAY_INLINE Ints multiplyShorts(Shorts a, Shorts b) { return as<Ints>(_mm512_madd_epi16(raw(a), raw(b))); }
DRAY_INLINE Words withSignsOf(Words bytes, Words signs) {
    return as<Words>(_mm512_mask_sub_epi8(raw(bytes), _mm512_movepi8_mask(raw(signs)), __m512i{}, raw(bytes)));
}

#ifdef DRAY_VNNI
DRAY_INLINE Ints addProducts(Ints sum, Words unsignedBytes, Words signedBytes) {
    return as<Ints>(_mm512_dpbusd_epi32(raw(sum), raw(unsignedBytes), raw(signedBytes)));
}
#endif

DRAY_INLINE Words pickBytes(Words x, uint32_t picks) {
    return as<Words>(_mm512_shuffle_epi8(raw(x), raw(as<Words>(kLaneIndex & 3) * 0x04040404U + picks)));
}

DRAY_INLINE Words lookUp(const ByteTable& table, Words nibbles) {
    return as<Words>(_mm512_shuffle_epi8(load<__m512i>(table.bytes), raw(nibbles)));
}

DRAY_INLINE Words gather(const uint32_t* table, const uint16_t* indices) {
    const auto entry = [&](int lane) DRAY_INLINE_LAMBDA { return static_cast<int>(table[indices[2 * lane]]); };
    const auto four = [&](int lane) DRAY_INLINE_LAMBDA {
        __m512i entries = _mm512_set1_epi32(entry(lane));
        DRAY_UNROLL
        for (int i = 1; i < 4; ++i) entries = _mm512_mask_set1_epi32(entries, 0x1111 << i, entry(lane + i));
        return entries;
    };
    return as<Words>(_mm512_mask_blend_epi32(0xFF00, _mm512_mask_blend_epi32(0xF0F0, four(0), four(4)),
                                             _mm512_mask_blend_epi32(0xF0F0, four(8), four(12))));
}

// Each round adds neighbouring lanes, which makes one vector of two.
template <int kCount>
DRAY_INLINE Floats sumsOf(const Floats (&x)[kCount]) {
    if constexpr (kCount == 1) {
        return x[0];
    } else {
        Floats halved[kCount / 2];
        DRAY_UNROLL
        for (int i = 0; i < kCount / 2; ++i) {
            halved[i] = shuffled(x[2 * i], x[2 * i + 1], [](int lane) { return 2 * lane; }) +
                        shuffled(x[2 * i], x[2 * i + 1], [](int lane) { return 2 * lane + 1; });
        }
        return sumsOf(halved);
    }
}

template <typename Vector>
DRAY_INLINE void pin(Vector& x) {
    asm("" : "+v"(x));
}

DRAY_INLINE void complete(Floats& x) { asm volatile("" : "+v"(x)); }

}  // namespace dray::cpu::DRAY_ISA
