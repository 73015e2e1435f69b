/* Scanning sorted entries: eight gaps at a time, or eight targets at a time. */
#include "engine/kernels/avx512/avx512.h"

#ifdef __x86_64__

DT_AVX512 static DT_INLINE __m512i amounts_of(bool two_classes, const DtQuantizer *quantizer,
                                              __m256i entries, __mmask8 live)
{
    if (two_classes)
        return _mm512_maskz_set1_epi64(
            _mm256_test_epi32_mask(entries, _mm256_set1_epi32(DT_ENTRY_SECOND_CLASS)), 1);

    __m512d values = _mm512_i32gather_pd(_mm256_srli_epi32(entries, DT_ENTRY_ROW_SHIFT),
                                         quantizer->data.targets.blocks[0], sizeof(double));
    __m512d scaled = (values - quantizer->centres[0]) * quantizer->factors[0];

    return _mm512_maskz_mov_epi64(live, _mm512_cvtpd_epi64(scaled));
}

DT_AVX512 static DT_INLINE DtScanResult scan_output(bool two_classes, const DtQuantizer *quantizer,
                                                    DtCandidate *candidate, const DtEntry *entries,
                                                    uint32_t first, uint32_t end, double enough)
{
    int32_t output = two_classes ? 1 : 0;
    __m512i total = _mm512_set1_epi64(candidate->total[output]);
    __m512i carried = _mm512_set1_epi64(candidate->left[output]);
    __m512d total_rows = _mm512_set1_pd((double)candidate->total_rows);
    __m512d left_rows = _mm512_setr_pd(0, 1, 2, 3, 4, 5, 6, 7) + (double)candidate->left_rows;
    __m512d best = _mm512_set1_pd(DT_NO_GAIN);
    DtScanResult result = {DT_NO_GAIN, 0};

    for (uint32_t i = first; i < end; i += DOUBLES, left_rows += DOUBLES) {
        __mmask8 live = (__mmask8)first_lanes(end - i);
        __m256i some = _mm256_maskz_loadu_epi32(live, entries + i);
        __mmask8 gaps = _mm256_test_epi32_mask(some, _mm256_set1_epi32(DT_ENTRY_NEW_VALUE));
        __m512i amounts = amounts_of(two_classes, quantizer, some, live);
        __m512i sums = running_sums(amounts);
        __m512i left = carried + (sums - amounts);
        __m512d gains = gains_of(two_classes, gaps, left, total, left_rows, total_rows);
        __mmask8 stops = _mm512_mask_cmp_pd_mask(gaps, gains, _mm512_set1_pd(enough), _CMP_GE_OQ);

        if (stops != 0) {
            result = (DtScanResult){_mm512_maskz_compress_pd(stops, gains)[0],
                                    i + (uint32_t)__builtin_ctz(stops)};
            carried = _mm512_maskz_compress_epi64(stops, left);
            break;
        }
        best = _mm512_mask_max_pd(best, gaps, best, gains);
        carried += last_lane(sums);
    }

    if (result.stop == 0)
        result.gain = _mm512_reduce_max_pd(best);
    candidate->left_rows += (result.stop > 0 ? result.stop : end) - first;
    candidate->left_weight = candidate->left_rows;
    candidate->left[output] = carried[0];
    if (two_classes)
        candidate->left[0] = candidate->left_rows - candidate->left[1];
    return result;
}

DT_AVX512 static DtScanResult scan_two_classes(DtCandidate *candidate, const DtEntry *entries,
                                               uint32_t first, uint32_t end, double enough)
{
    return scan_output(true, NULL, candidate, entries, first, end, enough);
}

DT_AVX512 static DtScanResult scan_one_target(const DtQuantizer *quantizer, DtCandidate *candidate,
                                              const DtEntry *entries, uint32_t first, uint32_t end,
                                              double enough)
{
    return scan_output(false, quantizer, candidate, entries, first, end, enough);
}

/* Moves a row's targets to the left, and gives the squared contrast that there was before. */
DT_AVX512 static DT_INLINE double contrast_and_move(const DtQuantizer *quantizer,
                                                    const DtCandidate *candidate,
                                                    const double *values, double weight)
{
    int32_t outputs = quantizer->layout.outputs;
    double left_weight = (double)candidate->left_weight;
    double right_weight = (double)(candidate->total_weight - candidate->left_weight);
    __m512d lanes = _mm512_setzero_pd();

    for (int32_t t = 0; t < outputs; t += DOUBLES) {
        __mmask8 live = (__mmask8)first_lanes((uint32_t)(outputs - t));
        __m512i left = _mm512_loadu_si512(candidate->left + t);
        __m512i right = _mm512_maskz_loadu_epi64(live, candidate->total + t) - left;
        __m512d contrast =
            _mm512_cvtepi64_pd(left) * right_weight - _mm512_cvtepi64_pd(right) * left_weight;
        __m512d scaled = (_mm512_maskz_loadu_pd(live, values + t) -
                          _mm512_maskz_loadu_pd(live, quantizer->centres + t)) *
                         _mm512_maskz_loadu_pd(live, quantizer->factors + t);

        lanes = _mm512_mask_add_pd(lanes, live, lanes, contrast * contrast);
        left += quantizer->layout.weighted ? _mm512_cvttpd_epi64(scaled * weight)
                                           : _mm512_cvtpd_epi64(scaled);
        _mm512_storeu_si512(candidate->left + t, left);
    }

    __m256d halves = _mm512_castpd512_pd256(lanes) + _mm512_extractf64x4_pd(lanes, 1);
    __m128d quarters = _mm256_castpd256_pd128(halves) + _mm256_extractf128_pd(halves, 1);

    return quarters[0] + quarters[1];
}

DT_AVX512 static DtScanResult scan_targets(const DtQuantizer *shared, DtCandidate *result,
                                           const DtEntry *entries, uint32_t first, uint32_t end,
                                           double enough)
{
    DtQuantizer quantizer = *shared;
    DtCandidate candidate = *result;
    DtScanResult best = {DT_NO_GAIN, 0};

    for (uint32_t i = first; i < end; i++) {
        uint32_t row = dt_entry_row(entries[i]);
        int64_t weight = dt_row_weight(quantizer.layout, &quantizer, row);
        const double *values = dt_data_targets(&quantizer.data, row);
        double gain = contrast_and_move(&quantizer, &candidate, values, (double)weight) /
                      dt_contrast_divisor(&candidate);

        if (entries[i] & DT_ENTRY_NEW_VALUE) {
            best.gain = DT_MAX(best.gain, gain);
            if (gain >= enough) {
                best.stop = i;
                break;
            }
        }
        candidate.left_rows++;
        candidate.left_weight += weight;
    }
    *result = candidate;
    return best;
}

DtScanResult dt_avx512_scan_gaps(const DtQuantizer *quantizer, DtCandidate *candidate,
                                 const DtEntry *entries, uint32_t first, uint32_t end,
                                 double enough)
{
    /* Entries carry their rows' classes only if the data have two. */
    if (dt_uses(quantizer, DT_GINI(2, false)) && quantizer->data.class_count == 2)
        return scan_two_classes(candidate, entries, first, end, enough);
    if (dt_uses(quantizer, DT_SQUARED_ERROR(1, false)))
        return scan_one_target(quantizer, candidate, entries, first, end, enough);
    if (quantizer->setup.name == DT_CRITERION_SQUARED_ERROR && quantizer->layout.outputs > 1)
        return scan_targets(quantizer, candidate, entries, first, end, enough);
    return dt_portable_kernels.scan_gaps(quantizer, candidate, entries, first, end, enough);
}

#endif
