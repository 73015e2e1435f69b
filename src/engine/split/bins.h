/* The search by histograms, for large nodes. It finds what sorting every feature would. */
#pragma once

#include "engine/split/histogram.h"
#include "engine/split/search.h"

/* Starts as all zeroes. */
typedef struct DtBinScratch {
    DtScratch runs;
    DtScratch reaches;
    DtScratch fine_reaches;
    DtScratch order;
    DtScratch coded_rows;
    DtScratch level_cells;
    DtScratch entries;
    DtRowSorter sorter;
    DtPool zooms;
} DtBinScratch;

/*
 * Answers the search's question; its `total` must be set. Without a histogram of all features,
 * it makes its own for as many at a time as fit.
 */
void dt_bins_search(DtSearch *search, DtBinScratch *scratch, const DtCodes *codes,
                    const DtHistogram *histogram, const uint32_t *rows, uint32_t count);
