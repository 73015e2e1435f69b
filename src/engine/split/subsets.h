/* The best way to divide a categorical feature's levels in two. */
#pragma once

#include "engine/split/levels.h"

/* Up to this many levels every subset is tried, and the feature has no handicap. */
#define DT_FEW_LEVELS 12

typedef struct DtSubsetScratch {
    DtScratch chosen;
    DtScratch keys;
    DtScratch order;
    DtScratch sort;
    DtScratch axis;
    DtScratch left;
} DtSubsetScratch;

typedef struct DtSubset {
    double gain;        /* DT_NO_GAIN if no subset is allowed */
    const bool *chosen; /* for each level of the table; valid until the next search */
} DtSubset;

/* Of subsets within `tolerance` of each other, the one found first stays. */
DtSubset dt_best_subset(const DtHost *host, DtSubsetScratch *scratch, const DtQuantizer *quantizer,
                        const DtLevelTable *table, int64_t min_leaf, double tolerance);

/* For a surrogate: chooses the levels that lean left, and those that lean neither way if asked. */
DtSubset dt_agreeing_subset(const DtHost *host, DtSubsetScratch *scratch, const DtLevelTable *table,
                            bool ties_go_left);
