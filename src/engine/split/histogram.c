#include "engine/split/histogram.h"

DtHistogram dt_histogram_plan(DtSumsLayout layout, uint32_t first_feature, uint32_t end_feature)
{
    size_t width = dt_sums_width(layout);
    size_t most =
        DT_MAX(DT_MAX_HISTOGRAM_BYTES / sizeof(int64_t) / width / DT_CELLS_PER_FEATURE, 1);

    return (DtHistogram){NULL, width, first_feature, DT_MIN(end_feature - first_feature, most)};
}

static size_t value_count(const DtHistogram *histogram)
{
    return (size_t)histogram->feature_count * DT_CELLS_PER_FEATURE * histogram->width;
}

void dt_histogram_fill(const DtHost *host, DtHistogram *histogram, const DtCodes *codes,
                       const DtQuantizer *quantizer, const uint32_t *rows, uint32_t count)
{
    /* One more cell is room for the sums of the row being added. */
    histogram->cells = DT_NEW_ZEROED(host, int64_t, value_count(histogram) + histogram->width);
    quantizer->data.kernels->fill_histogram(host, histogram, codes, quantizer, rows, count);
}

void dt_histogram_subtract(DtHistogram *histogram, const DtHistogram *part)
{
    DT_ASSERT(value_count(histogram) == value_count(part));
    dt_sums_subtract(value_count(histogram), histogram->cells, part->cells);
}

void dt_histogram_sum(const DtHistogram *histogram, uint32_t feature, uint32_t cells, int64_t *sums)
{
    memset(sums, 0, histogram->width * sizeof(int64_t));
    for (uint32_t bin = 0; bin < cells; bin++)
        dt_sums_add(histogram->width, sums, dt_histogram_cell(histogram, feature, bin));
}
