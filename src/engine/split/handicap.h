/* What a feature with many levels must gain beyond the others, because it can fit noise. */
#pragma once

#include "engine/split/levels.h"

/* Flags the features with many levels among a tree's rows. Returns NULL if there is none. */
const bool *dt_find_handicapped(const DtHost *host, DtPool *pool, const DtData *data,
                                const uint32_t *rows, uint32_t count);

/*
 * By what factor unequal weights shrink the node's effective number of rows. It is the greater of
 * n x sum(w^2) / sum(w)^2, for when a few rows hold the weight, and n x sum(w^2 d) / (sum(w) x
 * sum(w d)), for when the heavy rows lie at large squared distances d from the mean.
 * `total` holds the node's sums.
 */
double dt_design_effect_of_rows(const DtCriterion *criterion, const int64_t *total,
                                const DtNodeStats *node, const uint32_t *rows, uint32_t count);

/* In the units of the criterion's gains. */
double dt_handicap(const DtCriterion *criterion, const DtLevelTable *table, double design_effect);
