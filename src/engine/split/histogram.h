/* A node's histogram: for each bin of each feature a cell, which holds the sums of its rows. */
#pragma once

#include "engine/criterion/quantizer.h"
#include "engine/data/codes.h"

/* A feature's bins, and then its missing rows. */
#define DT_CELLS_PER_FEATURE (DT_BINS + 1)

struct DtHistogram {
    int64_t *cells;
    size_t width; /* of a cell */
    uint32_t first_feature;
    uint32_t feature_count;
};

/* A histogram without cells yet. It has fewer features than asked if they would be too large. */
DtHistogram dt_histogram_plan(DtSumsLayout layout, uint32_t first_feature, uint32_t end_feature);

/* Allocates the cells, which the caller releases. */
void dt_histogram_fill(const DtHost *host, DtHistogram *histogram, const DtCodes *codes,
                       const DtQuantizer *quantizer, const uint32_t *rows, uint32_t count);

void dt_histogram_subtract(DtHistogram *histogram, const DtHistogram *part);

/* Sets `sums` to those of a feature's first cells. */
void dt_histogram_sum(const DtHistogram *histogram, uint32_t feature, uint32_t cells,
                      int64_t *sums);

static inline int64_t *dt_histogram_cell(const DtHistogram *histogram, uint32_t feature,
                                         uint32_t bin)
{
    size_t cell = (size_t)(feature - histogram->first_feature) * DT_CELLS_PER_FEATURE + bin;

    return histogram->cells + cell * histogram->width;
}
