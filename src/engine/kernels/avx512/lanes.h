/* Small steps that the AVX-512 loops share. */
#pragma once

#include "engine/kernels/avx512/avx512.h"

#ifdef DT_HAVE_AVX512

#include <immintrin.h>

#define DOUBLES 8
#define ENTRIES 16

/* The mask of the first lanes, when `count` items are left. */
DT_AVX512 static DT_INLINE uint32_t first_lanes(uint32_t count)
{
    return _bzhi_u32(0xffff, DT_MIN(count, ENTRIES));
}

DT_AVX512 static DT_INLINE __m512i running_sums(__m512i terms)
{
    __m512i zero = _mm512_setzero_si512();

    terms = _mm512_add_epi64(terms, _mm512_alignr_epi64(terms, zero, 7));
    terms = _mm512_add_epi64(terms, _mm512_alignr_epi64(terms, zero, 6));
    return _mm512_add_epi64(terms, _mm512_alignr_epi64(terms, zero, 4));
}

DT_AVX512 static DT_INLINE __m512i last_lane(__m512i lanes)
{
    return _mm512_permutexvar_epi64(_mm512_set1_epi64(DOUBLES - 1), lanes);
}

/* dt_tally_gain from one column of unweighted sums; 0 in the lanes not wanted. */
DT_AVX512 static DT_INLINE __m512d gains_of(bool two_classes, __mmask8 wanted, __m512i left,
                                            __m512i total, __m512d left_rows, __m512d total_rows)
{
    __m512d right_rows = total_rows - left_rows;
    __m512d contrast =
        _mm512_cvtepi64_pd(left) * right_rows - _mm512_cvtepi64_pd(total - left) * left_rows;
    __m512d squared = two_classes ? 2 * (contrast * contrast) : contrast * contrast;

    return _mm512_maskz_div_pd(wanted, squared, left_rows * right_rows * total_rows);
}

#endif
