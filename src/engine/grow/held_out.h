/* How a fold's held-out rows would fare if a node were their leaf. */
#pragma once

#include "engine/data/node_stats.h"

/*
 * Sums over held-out rows. With u a row's share of all the weight and e its loss, v is
 * u x e / R(root): summed over all rows, that is the cross-validated error.
 */
typedef struct DtLossSums {
    double v;
    double v_squared;
    double u_times_v;
    double u_squared;
    double weight;
    double correct_weight;
} DtLossSums;

typedef struct DtHeldOutLoss {
    DtLossSums losses;
    const uint32_t *rows; /* in any order, and only until the next repeat is dealt */
    uint32_t row_count;
    int32_t label;
    double probability;        /* of the label */
    const double *means;       /* only if predictions are kept */
    const double *row_losses;  /* likewise */
    const uint32_t *loss_rows; /* likewise: the rows in the order of their losses */

    /* The node is a leaf when pruned at an alpha from the first up to the second. */
    double leaf_from;
    double leaf_until;
} DtHeldOutLoss;

/* What all the folds of a training share. */
typedef struct DtLossFunction {
    const DtData *data;
    const DtOptions *options;
    const DtLossEntry *losses; /* by actual, then predicted */
    double total_weight;
    double root_cost; /* R(root) */
    bool keep_predictions;
} DtLossFunction;

DtLossFunction dt_loss_function(const DtHost *host, const DtData *data, const DtOptions *options,
                                double total_weight, double root_cost);

/* Unweighted. */
double dt_row_loss(const DtLossFunction *scoring, const DtNodeStats *node, uint32_t row);

/* The sums depend on the order of the rows, so that must not depend on the table's. */
DtHeldOutLoss *dt_held_out_loss(const DtHost *host, DtPool *pool, const DtLossFunction *scoring,
                                const DtNodeStats *node, const uint32_t *rows, uint32_t count);

/* Copies any kept predictions too. */
const DtHeldOutLoss *dt_held_out_loss_copy(const DtHost *host, DtPool *pool,
                                           const DtLossFunction *scoring,
                                           const DtHeldOutLoss *visit);

void dt_loss_sums_add(DtLossSums *sums, const DtLossSums *more);
