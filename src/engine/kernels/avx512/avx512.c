#include "engine/kernels/avx512/avx512.h"

#ifdef __x86_64__

#include "engine/kernels/portable/histogram.h"
#include "engine/kernels/portable/target_stats.h"

/* These three are the portable loops, which the compiler vectorises well enough. */

DT_AVX512 static void wide_target_stats(const DtHost *host, DtNodeStats *stats, const DtData *data,
                                        const uint32_t *rows, uint32_t count)
{
    target_stats(host, stats, data, rows, count);
}

DT_AVX512 static void wide_fill_histogram(const DtHost *host, const DtHistogram *histogram,
                                          const DtCodes *codes, const DtQuantizer *quantizer,
                                          const uint32_t *rows, uint32_t count)
{
    fill_histogram(host, histogram, codes, quantizer, rows, count);
}

DT_AVX512 static void wide_fill_cells(const DtHost *host, int64_t *cells, int shift,
                                      const DtQuantizer *quantizer, const DtCodedRow *rows,
                                      uint32_t count)
{
    fill_cells(host, cells, shift, quantizer, rows, count);
}

const DtKernels *dt_avx512_kernels(void)
{
    static const DtKernels kernels = {
        .target_stats = wide_target_stats,
        .code_values = dt_avx512_code_values,
        .filter_rows = dt_avx512_filter_rows,
        .fill_histogram = wide_fill_histogram,
        .fill_cells = wide_fill_cells,
        .score_bins = dt_avx512_score_bins,
        .scan_gaps = dt_avx512_scan_gaps,
        .divide_list = dt_avx512_divide_list,
        .pack_sides = dt_avx512_pack_sides,
    };
    bool is_supported = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("bmi2");

    return is_supported ? &kernels : NULL;
}

#endif
