/* Neighbouring bins of one ordered feature in one node, and the walks along them. */
#pragma once

#include "engine/data/coding.h"
#include "engine/split/search.h"

typedef struct DtBinRun {
    const DtCoding *coding;
    uint32_t first_code;
    int shift; /* each bin has 1 << shift codes */
    uint32_t bin_count;
    const int64_t *cells;
    const int64_t *below;   /* the sums of the rows with lower codes, or NULL if there are none */
    const int64_t *missing; /* as in a DtWalk */

    /* The most that a threshold in or beside each bin can gain; DT_NO_GAIN for an empty bin. */
    double *reaches;
    double greatest_reach;

    /* The sorted rows of open bins, and where each bin's end; 0 for a closed one. Or both NULL. */
    DtEntry *entries;
    uint32_t *ends;
} DtBinRun;

/* Scores the thresholds between the bins, and sets the reaches. */
void dt_score_bins(DtSearch *search, uint32_t feature, DtBinRun *run);

/* A bin matters only if its reach is above this, given a bar from dt_search_bar. */
double dt_needed_reach(const DtSearch *search, uint32_t feature, double bar);

/*
 * Tries the thresholds inside open bins, and when looking for one that is enough, also those
 * between bins. Every bin that matters must be open or hold a single value.
 */
DtWalk dt_open_bins_walk(DtSearch *search, uint32_t feature, DtBinRun *run);

/* NaN if the bin's rows may differ. */
static inline double dt_bin_value(const DtBinRun *run, uint32_t bin)
{
    return dt_only_value(run->coding, run->first_code + (bin << run->shift));
}

static DT_INLINE uint32_t dt_bin_rows(DtShape shape, const DtBinRun *run, uint32_t bin)
{
    return (uint32_t)dt_sums_rows(shape, run->cells + bin * dt_sums_width(shape));
}
