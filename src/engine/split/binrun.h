/* Neighbouring bins of one ordered feature in one node, and the two scans along them. */
#pragma once

#include "engine/data/coding.h"
#include "engine/split/search.h"

struct DtBinRun {
    const DtCoding *coding;
    uint32_t first_code;
    int shift; /* each bin has 1 << shift codes */
    uint32_t bin_count;
    const int64_t *cells;
    const int64_t *below;   /* the sums of the rows with lower codes, or NULL if there are none */
    const int64_t *missing; /* as in a DtFeatureScan */

    /* The most that a threshold in or beside each bin can gain; DT_NO_GAIN for an empty bin. */
    double *bounds;
    double greatest_bound;

    /* The rows of the bins that have been sorted. Both are NULL while none has. */
    DtEntry *entries;
    uint32_t *ends; /* where each bin's entries end; 0 for a bin that is not sorted */
};

/* Scores the thresholds between the bins, and sets the bounds. */
void dt_score_bins(DtSearch *search, uint32_t feature, DtBinRun *run);

/* A bin matters only if its bound is above this, given a bar from dt_search_bar. */
double dt_needed_bound(const DtSearch *search, uint32_t feature, double bar);

/*
 * Tries the thresholds inside sorted bins, and when looking for one that is enough, also those
 * between bins. Every bin that matters must be sorted or hold a single value.
 */
DtFeatureScan dt_sorted_bins_scan(DtSearch *search, uint32_t feature, DtBinRun *run);

/* NaN if the bin's rows may differ. */
static inline double dt_bin_value(const DtBinRun *run, uint32_t bin)
{
    return dt_only_value(run->coding, run->first_code + (bin << run->shift));
}

static DT_INLINE uint32_t dt_bin_rows(DtSumsLayout layout, const DtBinRun *run, uint32_t bin)
{
    return (uint32_t)dt_sums_rows(layout, run->cells + bin * dt_sums_width(layout));
}
