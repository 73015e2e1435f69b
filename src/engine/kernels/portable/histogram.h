/* Adding rows to the cells of histograms. Each set of kernels compiles this for its own CPU. */
#pragma once

#include "engine/split/histogram.h"

#define FEATURES_AT_ONCE 64
#define UNROLLED_FEATURES 4
#define PREFETCH_ROWS 16

typedef struct Filling {
    DtHistogram histogram;
    DtCodes codes;
    const DtQuantizer *quantizer;
    const uint32_t *rows;
    uint32_t count;
    int64_t *row_sums;
} Filling;

static DT_INLINE void prefetch_outcome(DtSumsLayout layout, const DtQuantizer *quantizer,
                                       uint32_t row)
{
    if (layout.kind == DT_SUMS_OF_TARGETS && layout.outputs > 1)
        dt_data_prefetch_targets(&quantizer->data, row);
    else if (layout.kind == DT_SUMS_OF_TARGETS)
        __builtin_prefetch(dt_row_targets(layout, quantizer, row));
    else
        __builtin_prefetch(quantizer->data.labels + row);
    if (layout.weighted && quantizer->data.weights != NULL)
        __builtin_prefetch(quantizer->data.weights + row);
}

/* What one row adds to a cell: all of `sums`, or for classes `weight` in one output. */
typedef struct Addition {
    const int64_t *sums;
    size_t output;
    int64_t weight;
} Addition;

static DT_INLINE void add_to_cell(DtSumsLayout layout, int64_t *cell, Addition addition)
{
    if (layout.kind == DT_SUMS_OF_TARGETS)
        dt_sums_add(dt_sums_width(layout), cell, addition.sums);
    else
        dt_sums_add_class(layout, cell, addition.output, addition.weight);
}

static DT_INLINE void add_rows(DtSumsLayout layout, const Filling *shared, uint32_t first_feature,
                               size_t features, uint32_t first, uint32_t end)
{
    Filling filling = *shared;
    DtQuantizer quantizer = *filling.quantizer;
    size_t width = dt_sums_width(layout);
    size_t stride = DT_CELLS_PER_FEATURE * width;
    int64_t *first_cells = dt_histogram_cell(&filling.histogram, first_feature, 0);
    const uint8_t *first_bins = filling.codes.bins + first_feature;

    for (uint32_t i = first; i < end; i++) {
        uint32_t row = filling.rows[i];
        uint32_t later_row = filling.rows[DT_MIN(i + PREFETCH_ROWS, filling.count - 1)];
        const uint8_t *bins = first_bins + row * filling.codes.row_stride;
        int64_t *cells = first_cells;
        int64_t one_target[4];
        Addition addition = {0};
        size_t f = 0;

        __builtin_prefetch(first_bins + later_row * filling.codes.row_stride);
        __builtin_prefetch(first_bins + later_row * filling.codes.row_stride + features - 1);
        prefetch_outcome(layout, &quantizer, later_row);
        if (layout.kind == DT_SUMS_OF_TARGETS) {
            int64_t *sums = __builtin_constant_p(layout.outputs) && layout.outputs == 1
                                ? one_target
                                : filling.row_sums;

            memset(sums, 0, width * sizeof(int64_t));
            dt_sums_add_row(layout, &quantizer, sums, row);
            addition.sums = sums;
        } else {
            addition.output = (size_t)dt_row_output(layout, &quantizer, row);
            addition.weight = dt_row_weight(layout, &quantizer, row);
        }

        for (; f + UNROLLED_FEATURES <= features; f += UNROLLED_FEATURES) {
            for (size_t next = 0; next < UNROLLED_FEATURES; next++)
                add_to_cell(layout, cells + next * stride + bins[f + next] * width, addition);
            cells += UNROLLED_FEATURES * stride;
        }
        for (; f < features; f++, cells += stride)
            add_to_cell(layout, cells + bins[f] * width, addition);
    }
}

/* A few features at a time, so that their cells stay in the cache. */
static DT_INLINE void fill_histogram(const DtHost *host, const DtHistogram *histogram,
                                     const DtCodes *codes, const DtQuantizer *quantizer,
                                     const uint32_t *rows, uint32_t count)
{
    uint32_t end_feature = histogram->first_feature + histogram->feature_count;
    Filling filling = {*histogram, *codes, quantizer,
                       rows,       count,  dt_histogram_cell(histogram, end_feature, 0)};

    for (uint32_t feature = histogram->first_feature; feature < end_feature;
         feature += FEATURES_AT_ONCE) {
        size_t features = DT_MIN(FEATURES_AT_ONCE, end_feature - feature);
        uint32_t step = dt_rows_per_check(features * (quantizer->data.target_count + 1));

        for (uint32_t first = 0; first < count; first += step) {
            DT_FOR_LAYOUT(quantizer->layout, add_rows, &filling, feature, features, first,
                          DT_MIN(first + step, count));
            dt_check_cancel(host);
        }
    }
}

static DT_INLINE void add_coded_rows(DtSumsLayout layout, int64_t *cells, int shift,
                                     const DtQuantizer *shared, const DtCodedRow *rows,
                                     uint32_t count)
{
    DtQuantizer quantizer = *shared;

    for (uint32_t i = 0; i < count; i++) {
        if (i + 2 * PREFETCH_ROWS < count)
            prefetch_outcome(layout, &quantizer, rows[i + 2 * PREFETCH_ROWS].row);
        dt_sums_add_row(layout, &quantizer, cells + (rows[i].code >> shift) * dt_sums_width(layout),
                        rows[i].row);
    }
}

static DT_INLINE void fill_cells(const DtHost *host, int64_t *cells, int shift,
                                 const DtQuantizer *quantizer, const DtCodedRow *rows,
                                 uint32_t count)
{
    uint32_t step = dt_rows_per_check((size_t)quantizer->data.target_count);

    for (uint32_t first = 0; first < count; first += step) {
        DT_FOR_LAYOUT(quantizer->layout, add_coded_rows, cells, shift, quantizer, rows + first,
                      DT_MIN(step, count - first));
        dt_check_cancel(host);
    }
}
