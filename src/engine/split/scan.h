/* Trying every threshold along rows in sorted order: the innermost loop of the search. */
#pragma once

#include "engine/criterion/criterion.h"

/* As `enough`: scan to the end. */
#define DT_SCAN_ALL INFINITY

struct DtScanResult {
    double gain;   /* the best, or the first that was enough; DT_NO_GAIN if there was no place */
    uint32_t stop; /* if a gain was enough, the entry after its gap; else 0 */
};

/*
 * Moves the entries to the candidate's left one by one, and tries each gap between them that leaves
 * `min_leaf` rows on both sides. Stops at the first gain that is `enough`; the candidate's rows,
 * weight and classes are then those before that gap.
 */
DtScanResult dt_scan(const DtHost *host, const DtQuantizer *quantizer, DtCandidate *candidate,
                     const DtEntry *entries, uint32_t count, int64_t min_leaf, double enough);
