#pragma once

#include <immintrin.h>

// The primitives of simd_portable.h, which says what each does, for AVX2 with FMA and F16C, and AVX-VNNI.
namespace dray::cpu::DRAY_ISA {

DRAY_INLINE __m256i raw(auto vector) { return as<__m256i>(vector); }

DRAY_INLINE Floats multiplyAdd(Floats a, Floats b, Floats sum) { return _mm256_fmadd_ps(a, b, sum); }
DRAY_INLINE Ints rounded(Floats x) { return as<Ints>(_mm256_cvtps_epi32(x)); }

template <typename Vector>
DRAY_INLINE Vector loadTiles(const std::byte* from, int64_t /*tileBytes*/) {
    return load<Vector>(from);
}
DRAY_INLINE Floats loadPart(const float* from, int count) { return _mm256_maskload_ps(from, raw(kLaneIndex < count)); }
DRAY_INLINE void storePart(float* to, Floats x, int count) { _mm256_maskstore_ps(to, raw(kLaneIndex < count), x); }

DRAY_INLINE Words widened(LaneShorts x) { return as<Words>(_mm256_cvtepu16_epi32(as<__m128i>(x))); }
DRAY_INLINE Ints widened(LaneBytes x) { return as<Ints>(_mm256_cvtepi8_epi32(_mm_loadu_si64(&x))); }
DRAY_INLINE Floats fromHalves(LaneShorts halves) { return _mm256_cvtph_ps(as<__m128i>(halves)); }
DRAY_INLINE Floats fromHalves(Words halves) {
    return _mm256_cvtph_ps(
        _mm_packus_epi32(_mm256_castsi256_si128(raw(halves)), _mm256_extracti128_si256(raw(halves), 1)));
}
DRAY_INLINE Floats fromE4m3(LaneBytes x) {
    return fromHalves(as<LaneShorts>(_mm_cvtepi8_epi16(_mm_loadu_si64(&x))) << 7 & 0xBF80);
}
DRAY_INLINE void storeHalves(void* to, Floats x) { store(to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)); }

DRAY_INLINE void storeBytes(int8_t* to, const Ints (&x)[4]) {
    const __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(raw(x[0]), raw(x[1])), _mm256_packs_epi32(raw(x[2]), raw(x[3])));
    store(to, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

DRAY_INLINE Shorts multiplyBytes(Words unsignedBytes, Words signedBytes) {
    return as<Shorts>(_mm256_maddubs_epi16(raw(unsignedBytes), raw(signedBytes)));
}
DRAY_INLINE Ints multiplyShorts(Shorts a, Shorts b) { return as<Ints>(_mm256_madd_epi16(raw(a), raw(b))); }
DRAY_INLINE Words withSignsOf(Words bytes, Words signs) { return as<Words>(_mm256_sign_epi8(raw(bytes), raw(signs))); }

#ifdef DRAY_VNNI
DRAY_INLINE Ints addProducts(Ints sum, Words unsignedBytes, Words signedBytes) {
    return as<Ints>(_mm256_dpbusd_avx_epi32(raw(sum), raw(unsignedBytes), raw(signedBytes)));
}
#endif

DRAY_INLINE Words pickBytes(Words x, uint32_t picks) {
    return as<Words>(_mm256_shuffle_epi8(raw(x), raw(as<Words>(kLaneIndex & 3) * 0x04040404U + picks)));
}

DRAY_INLINE Words lookUp(const ByteTable& table, Words nibbles) {
    return as<Words>(_mm256_shuffle_epi8(load<__m256i>(table.bytes), raw(nibbles)));
}

// The gather instruction takes two to three times as long on Zen, on efficiency cores, and on Intel's processors
// with the microcode against Downfall.
DRAY_INLINE Words gather(const uint32_t* table, const uint16_t* indices) {
    const auto entry = [&](int lane)
                           DRAY_INLINE_LAMBDA { return _mm256_set1_epi32(static_cast<int>(table[indices[2 * lane]])); };
    const auto pair = [&](int lane)
                          DRAY_INLINE_LAMBDA { return _mm256_blend_epi32(entry(lane), entry(lane + 1), 0xAA); };
    const auto four = [&](int lane) DRAY_INLINE_LAMBDA { return _mm256_blend_epi32(pair(lane), pair(lane + 2), 0xCC); };
    return as<Words>(_mm256_blend_epi32(four(0), four(4), 0xF0));
}

DRAY_INLINE Floats sumsOf(const Floats (&x)[kLanes]) {
    const Floats low = _mm256_hadd_ps(_mm256_hadd_ps(x[0], x[1]), _mm256_hadd_ps(x[2], x[3]));
    const Floats high = _mm256_hadd_ps(_mm256_hadd_ps(x[4], x[5]), _mm256_hadd_ps(x[6], x[7]));
    return _mm256_permute2f128_ps(low, high, 0x20) + _mm256_permute2f128_ps(low, high, 0x31);
}

template <typename Vector>
DRAY_INLINE void pin(Vector& x) {
    asm("" : "+x"(x));
}

DRAY_INLINE void complete(Floats& x) { asm volatile("" : "+x"(x)); }

}  // namespace dray::cpu::DRAY_ISA
