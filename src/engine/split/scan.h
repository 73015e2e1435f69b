/* Trying every threshold along rows in sorted order: the innermost loop of the search. */
#pragma once

#include "engine/criterion/candidate.h"

/* As `enough`: scan to the end. */
#define DT_SCAN_ALL INFINITY

typedef struct DtScanResult {
    double gain;   /* the best, or the first that was enough; DT_NO_GAIN if there was no place */
    uint32_t stop; /* the entry that the latter came before; else 0 */
} DtScanResult;

/*
 * Moves the entries to the tally's left one by one, and tries each gap between them that leaves
 * `min_leaf` rows on both sides. Stops at the first gain that is `enough`; the tally's rows, weight
 * and classes are then those before that gap.
 */
DtScanResult dt_scan(const DtHost *host, const DtCriterion *criterion, DtTally *tally,
                     const DtEntry *entries, uint32_t count, int64_t min_leaf, double enough);
