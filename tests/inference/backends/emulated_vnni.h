#pragma once

// Included ahead of the kernels, this has SIMDe stand in for VNNI's one instruction.

#include <immintrin.h>
#include <simde/x86/avx512/dpbusd.h>

// Inlined, it would take minutes to compile.
#ifdef DRAY_AVX512
[[gnu::noinline]] static __m512i emulatedProducts(__m512i sum, __m512i a, __m512i b) {
    return simde_mm512_dpbusd_epi32(sum, a, b);
}
#else
[[gnu::noinline]] static __m256i emulatedProducts(__m256i sum, __m256i a, __m256i b) {
    return simde_mm256_dpbusd_epi32(sum, a, b);
}
#endif

#undef _mm256_dpbusd_avx_epi32
#undef _mm512_dpbusd_epi32
#define _mm256_dpbusd_avx_epi32 emulatedProducts
#define _mm512_dpbusd_epi32 emulatedProducts
