#pragma once

// Included ahead of the kernels, this has SIMDe stand in for VNNI's one instruction.

#include <immintrin.h>
#include <simde/x86/avx512/dpbusd.h>

#undef _mm256_dpbusd_avx_epi32
#undef _mm512_dpbusd_epi32
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm512_dpbusd_epi32 simde_mm512_dpbusd_epi32
