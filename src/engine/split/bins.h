/* The search by histograms, for large nodes. It finds what sorting every feature would. */
#pragma once

#include "engine/split/histogram.h"
#include "engine/split/search.h"

/* Starts as all zeroes. */
typedef struct DtBinScratch {
    DtScratch runs;
    DtScratch bounds;
    DtScratch fine_bounds;
    DtScratch order;
    DtScratch coded_rows;
    DtScratch level_cells;
    DtScratch entries;
    DtRowSorter sorter;
    DtPool zooms; /* the fine bins, and the sorted rows of some */
} DtBinScratch;

/*
 * Runs the search, whose goal and `total` must be set. Without a histogram of all features,
 * it makes its own for as many at a time as fit.
 */
void dt_bins_search(DtSearch *search, DtBinScratch *scratch, const DtCodes *codes,
                    const DtHistogram *histogram, const uint32_t *rows, uint32_t count);
