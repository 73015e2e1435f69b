/* The kernels for x86-64 with AVX-512, and the small steps that they share. */
#pragma once

#include "engine/data/codes.h"
#include "engine/kernels/portable/portable.h"
#include "engine/split/lists.h"

#ifdef __x86_64__

#define DT_AVX512 __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi2,popcnt")))

#include <immintrin.h>

/* How many fit a vector. */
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

/* dt_gain from one output of unweighted sums; 0 in the lanes not wanted. */
DT_AVX512 static DT_INLINE __m512d gains_of(bool two_classes, __mmask8 wanted, __m512i left,
                                            __m512i total, __m512d left_rows, __m512d total_rows)
{
    __m512d right_rows = total_rows - left_rows;
    __m512d contrast =
        _mm512_cvtepi64_pd(left) * right_rows - _mm512_cvtepi64_pd(total - left) * left_rows;
    __m512d squared = two_classes ? 2 * (contrast * contrast) : contrast * contrast;

    return _mm512_maskz_div_pd(wanted, squared, left_rows * right_rows * total_rows);
}

/* NULL if this CPU cannot run them. */
const DtKernels *dt_avx512_kernels(void);

uint64_t dt_avx512_code_values(const DtCoding *coding, const double *values, uint32_t count,
                               uint16_t *codes);
uint32_t dt_avx512_filter_rows(const uint32_t *rows, const uint16_t *codes, uint32_t count,
                               uint32_t first_code, uint32_t code_count, DtCodedRow *found);
double dt_avx512_score_bins(const DtQuantizer *quantizer, DtBinRun *run, const DtCandidate *start,
                            int64_t min_leaf);
DtScanResult dt_avx512_scan_gaps(const DtQuantizer *quantizer, DtCandidate *candidate,
                                 const DtEntry *entries, uint32_t first, uint32_t end,
                                 double enough);
uint32_t dt_avx512_divide_list(const DtEntry *list, uint32_t count, const DtRowSides *sides,
                               DtEntry *left, DtEntry *right);
void dt_avx512_pack_sides(DtRowSides *sides);

#endif
