/* Making and filtering eight codes at a time. */
#include "engine/kernels/avx512/avx512.h"

#ifdef __x86_64__

DT_AVX512 static DT_INLINE __m512d look_up_16(const double *table, __m512i slots)
{
    return _mm512_permutex2var_pd(_mm512_loadu_pd(table), slots, _mm512_loadu_pd(table + DOUBLES));
}

/* Quicker than a gather. */
DT_AVX512 static DT_INLINE __m512d look_up_slots(const double *table, __m512i slots)
{
    __mmask8 odd_quarter = _mm512_test_epi64_mask(slots, _mm512_set1_epi64(16));
    __mmask8 upper_half = _mm512_test_epi64_mask(slots, _mm512_set1_epi64(32));

    return _mm512_mask_blend_pd(
        upper_half,
        _mm512_mask_blend_pd(odd_quarter, look_up_16(table, slots), look_up_16(table + 16, slots)),
        _mm512_mask_blend_pd(odd_quarter, look_up_16(table + 32, slots),
                             look_up_16(table + 48, slots)));
}

DT_AVX512 uint64_t dt_avx512_code_values(const DtCoding *coding, const double *values,
                                         uint32_t count, uint16_t *codes)
{
    __m512i one = _mm512_set1_epi64(1);
    __m512i mixed_slots = _mm512_setzero_si512();

    for (uint32_t i = 0; i < count; i += DOUBLES) {
        __mmask8 live = (__mmask8)first_lanes(count - i);
        __m512d some = _mm512_maskz_loadu_pd(live, values + i);
        __m512i slots = _mm512_setzero_si512();

        /* The first comparisons do not wait for each other. */
        for (uint32_t slot = DOUBLES; slot < DT_SLOTS; slot += DOUBLES)
            slots = _mm512_mask_set1_epi64(
                slots, _mm512_cmple_pd_mask(_mm512_set1_pd(coding->edges[slot]), some), slot);
        for (int64_t step = DOUBLES / 2; step > 0; step /= 2)
            slots = _mm512_mask_mov_epi64(
                slots, _mm512_cmple_pd_mask(look_up_slots(coding->edges, slots + step), some),
                slots + step);

        __m512d edges = look_up_slots(coding->edges, slots);
        __m512d places = _mm512_min_pd((some - edges) * look_up_slots(coding->slopes, slots),
                                       _mm512_set1_pd(DT_CODES_PER_SLOT - 1));
        __m512i found = slots * DT_CODES_PER_SLOT + _mm512_cvttpd_epi64(places);

        mixed_slots |=
            _mm512_maskz_sllv_epi64(live & _mm512_cmplt_pd_mask(edges, some), one, slots);
        found = _mm512_mask_set1_epi64(found, _mm512_cmpunord_pd_mask(some, some), DT_MISSING_CODE);
        _mm_mask_storeu_epi16(codes + i, live, _mm512_cvtepi64_epi16(found));
    }
    return (uint64_t)_mm512_reduce_or_epi64(mixed_slots);
}

DT_AVX512 uint32_t dt_avx512_filter_rows(const uint32_t *rows, const uint16_t *codes,
                                         uint32_t count, uint32_t first_code, uint32_t code_count,
                                         DtCodedRow *found)
{
    size_t found_count = 0;

    for (uint32_t i = 0; i < count; i += DOUBLES) {
        __mmask8 live = (__mmask8)first_lanes(count - i);
        __m512i some = _mm512_cvtepu16_epi64(_mm_maskz_loadu_epi16(live, codes + i)) - first_code;
        __mmask8 inside = _mm512_mask_cmplt_epu64_mask(live, some, _mm512_set1_epi64(code_count));
        __m512i pairs = _mm512_cvtepu32_epi64(_mm256_maskz_loadu_epi32(live, rows + i)) |
                        _mm512_slli_epi64(some, 32);
        uint32_t inside_count = (uint32_t)__builtin_popcount(inside);

        _mm512_mask_storeu_epi64(found + found_count, (__mmask8)first_lanes(inside_count),
                                 _mm512_maskz_compress_epi64(inside, pairs));
        found_count += inside_count;
    }
    return (uint32_t)found_count;
}

#endif
