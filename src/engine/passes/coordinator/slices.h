/*
 * The search of a node whose rows are elsewhere. What is known of a feature is a list of slices:
 * ranges of values, with the sums of their rows. A slice is open while a threshold inside it might
 * matter. Further passes replace open slices by finer ones, until none is left.
 */
#pragma once

#include "engine/passes/protocol/request.h"
#include "engine/split/search.h"

typedef enum DtSliceKind {
    DT_SLICE_OPEN,
    DT_SLICE_CLOSED,
    DT_SLICE_ROW /* closed too, and has a row's amounts in place of sums */
} DtSliceKind;

typedef struct DtSlice {
    double low;
    double high;
    const int64_t *sums;
    double bound;    /* on the gain inside an open slice */
    double gap_gain; /* of the threshold before it, if no lower one is as good */
    DtSliceKind kind;
    bool may_win;   /* open, and may hold the chosen split itself */
    uint32_t range; /* 1 + the range that the pass under way asks about it, or 0 */
} DtSlice;

/* All zeroes is a feature that cannot matter. A category has a slice for each level. */
typedef struct DtSlices {
    DtSlice *items; /* rising; owned */
    uint32_t count;
    const int64_t *missing; /* or NULL */
    int64_t *owned_sums;
    size_t bytes; /* as the last search left them */
} DtSlices;

typedef enum DtSearchState {
    DT_SEARCH_OPEN,
    DT_SEARCH_CHOSEN, /* the search holds the chosen split, but its rivals are still open */
    DT_SEARCH_DONE
} DtSearchState;

/*
 * Searches one DtSlices for each feature; the goal and `total` must be set. Closes the slices
 * that cannot matter, merges neighbours among them, and copies the sums that are still needed.
 */
DtSearchState dt_slices_search(DtSearch *search, DtSlices *features);

void dt_slices_clear(const DtHost *host, DtSlices *slices);

/* Counts the rows that a split from the search's answer sends left. */
int64_t dt_slices_left_rows(const DtSearch *search, const DtSlices *features, const DtSplit *split);
