/* What a feature with many levels must gain beyond the others, because it can fit noise. */
#pragma once

#include "engine/split/levels.h"

/* Flags the features with many levels among a tree's rows. Returns NULL if there is none. */
const bool *dt_find_handicapped(const DtHost *host, DtPool *pool, const DtData *data,
                                const uint32_t *rows, uint32_t count);

/* Sums over a node's rows, with w a row's weight and d its squared distance from the mean. */
typedef struct DtWeightSums {
    double w;
    double w_squared;
    double w_d;
    double w_squared_d;
} DtWeightSums;

/*
 * By what factor unequal weights shrink the effective number of rows. It is the greater of Kish's
 * n sum(w^2) / sum(w)^2, for when a few rows hold the weight, and n sum(w^2 d) / (sum(w) sum(w d)),
 * for when the heavy rows lie far from the mean.
 */
double dt_design_effect(double rows, DtWeightSums sums);

/* `total` holds the node's sums. */
double dt_design_effect_of_rows(const DtQuantizer *quantizer, const int64_t *total,
                                const DtNodeStats *node, const uint32_t *rows, uint32_t count);

/* In the units of the criterion's gains. */
double dt_handicap(const DtQuantizer *quantizer, const DtLevelTable *table, double design_effect);
