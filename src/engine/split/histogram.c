#include "engine/split/histogram.h"

#include "engine/support/tuning.h"

#define FEATURES_PER_PASS 64
#define UNROLLED_FEATURES 4
#define PREFETCH_ROWS 16

typedef struct Filling {
    DtHistogram histogram;
    DtCodes codes;
    const DtCriterion *criterion;
    const uint32_t *rows;
    uint32_t count;
    int64_t *row_sums;
} Filling;

DtHistogram dt_histogram_plan(DtShape shape, uint32_t first_feature, uint32_t end_feature)
{
    size_t width = dt_sums_width(shape);
    size_t most =
        DT_MAX(DT_MAX_HISTOGRAM_BYTES / sizeof(int64_t) / width / DT_CELLS_PER_FEATURE, 1);

    return (DtHistogram){NULL, width, first_feature, DT_MIN(end_feature - first_feature, most)};
}

static size_t value_count(const DtHistogram *histogram)
{
    return (size_t)histogram->feature_count * DT_CELLS_PER_FEATURE * histogram->width;
}

static DT_INLINE void prefetch_outcome(DtShape shape, const DtCriterion *criterion, uint32_t row)
{
    if (shape.kind == DT_GAIN_SQUARES && shape.columns > 1)
        dt_data_prefetch_targets(&criterion->data, row);
    else if (shape.kind == DT_GAIN_SQUARES)
        __builtin_prefetch(dt_row_targets(shape, criterion, row));
    else
        __builtin_prefetch(criterion->data.labels + row);
    if (shape.weighted && criterion->data.weights != NULL)
        __builtin_prefetch(criterion->data.weights + row);
}

/* What one row adds to a cell: all of `sums`, or for classes `weight` in one column. */
typedef struct Addition {
    const int64_t *sums;
    size_t column;
    int64_t weight;
} Addition;

static DT_INLINE void add_to_cell(DtShape shape, int64_t *cell, Addition addition)
{
    if (shape.kind == DT_GAIN_SQUARES) {
        dt_sums_add(dt_sums_width(shape), cell, addition.sums);
        return;
    }
    cell[addition.column] += addition.weight;
    if (shape.weighted)
        cell[shape.columns]++;
}

static DT_INLINE void add_rows(DtShape shape, const Filling *shared, uint32_t first_feature,
                               size_t features, uint32_t first, uint32_t end)
{
    Filling filling = *shared;
    DtCriterion criterion = *filling.criterion;
    size_t width = dt_sums_width(shape);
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
        prefetch_outcome(shape, &criterion, later_row);
        if (shape.kind == DT_GAIN_SQUARES) {
            int64_t *sums = __builtin_constant_p(shape.columns) && shape.columns == 1
                                ? one_target
                                : filling.row_sums;

            memset(sums, 0, width * sizeof(int64_t));
            dt_sums_add_row(shape, &criterion, sums, row);
            addition.sums = sums;
        } else {
            addition.column = (size_t)dt_row_column(shape, &criterion, row);
            addition.weight = dt_row_weight(shape, &criterion, row);
        }

        for (; f + UNROLLED_FEATURES <= features; f += UNROLLED_FEATURES) {
            for (size_t next = 0; next < UNROLLED_FEATURES; next++)
                add_to_cell(shape, cells + next * stride + bins[f + next] * width, addition);
            cells += UNROLLED_FEATURES * stride;
        }
        for (; f < features; f++, cells += stride)
            add_to_cell(shape, cells + bins[f] * width, addition);
    }
}

/* A few features at a time, so that their cells stay in the cache. */
static DT_INLINE void fill(const DtHost *host, const Filling *filling)
{
    const DtHistogram *histogram = &filling->histogram;
    uint32_t end_feature = histogram->first_feature + histogram->feature_count;

    for (uint32_t feature = histogram->first_feature; feature < end_feature;
         feature += FEATURES_PER_PASS) {
        size_t features = DT_MIN(FEATURES_PER_PASS, end_feature - feature);
        uint32_t step = dt_rows_per_check(features * (filling->criterion->data.target_count + 1));

        for (uint32_t first = 0; first < filling->count; first += step) {
            DT_SPECIALIZED(filling->criterion->shape, add_rows, filling, feature, features, first,
                           DT_MIN(first + step, filling->count));
            dt_check_cancel(host);
        }
    }
}

DT_AVX512 static void fill_avx512(const DtHost *host, const Filling *filling)
{
    fill(host, filling);
}

void dt_histogram_fill(const DtHost *host, DtHistogram *histogram, const DtCodes *codes,
                       const DtCriterion *criterion, const uint32_t *rows, uint32_t count)
{
    /* One more cell holds the sums of the row being added. */
    histogram->cells = DT_NEW_ZEROED(host, int64_t, value_count(histogram) + histogram->width);

    Filling filling = {*histogram, *codes, criterion,
                       rows,       count,  histogram->cells + value_count(histogram)};

    if (criterion->measure.use_avx512)
        fill_avx512(host, &filling);
    else
        fill(host, &filling);
}

void dt_histogram_subtract(DtHistogram *histogram, const DtHistogram *part)
{
    dt_sums_subtract(value_count(histogram), histogram->cells, part->cells);
}

void dt_histogram_sum(const DtHistogram *histogram, uint32_t feature, uint32_t cells, int64_t *sums)
{
    memset(sums, 0, histogram->width * sizeof(int64_t));
    for (uint32_t bin = 0; bin < cells; bin++)
        dt_sums_add(histogram->width, sums, dt_histogram_cell(histogram, feature, bin));
}

static DT_INLINE void add_coded_rows(DtShape shape, int64_t *cells, int shift,
                                     const DtCriterion *shared, const DtCodedRow *rows,
                                     uint32_t count)
{
    DtCriterion criterion = *shared;

    for (uint32_t i = 0; i < count; i++) {
        if (i + 2 * PREFETCH_ROWS < count)
            prefetch_outcome(shape, &criterion, rows[i + 2 * PREFETCH_ROWS].row);
        dt_sums_add_row(shape, &criterion, cells + (rows[i].code >> shift) * dt_sums_width(shape),
                        rows[i].row);
    }
}

static DT_INLINE void add_to_cells(const DtHost *host, int64_t *cells, int shift,
                                   const DtCriterion *criterion, const DtCodedRow *rows,
                                   uint32_t count)
{
    uint32_t step = dt_rows_per_check((size_t)criterion->data.target_count);

    for (uint32_t first = 0; first < count; first += step) {
        DT_SPECIALIZED(criterion->shape, add_coded_rows, cells, shift, criterion, rows + first,
                       DT_MIN(step, count - first));
        dt_check_cancel(host);
    }
}

DT_AVX512 static void add_to_cells_avx512(const DtHost *host, int64_t *cells, int shift,
                                          const DtCriterion *criterion, const DtCodedRow *rows,
                                          uint32_t count)
{
    add_to_cells(host, cells, shift, criterion, rows, count);
}

void dt_cells_add_rows(const DtHost *host, int64_t *cells, int shift, const DtCriterion *criterion,
                       const DtCodedRow *rows, uint32_t count)
{
    if (criterion->measure.use_avx512)
        add_to_cells_avx512(host, cells, shift, criterion, rows, count);
    else
        add_to_cells(host, cells, shift, criterion, rows, count);
}
