/* The figures behind the reports' tables and charts. */
#pragma once

#include <math.h>

#include "engine/model/model.h"

/* A cost as a share of the root's; NaN when that is 0. */
static inline double dt_relative_cost(const DtModel *model, double cost)
{
    return model->sizes[0].cost > 0 ? cost / model->sizes[0].cost : NAN;
}

static inline bool dt_has_cv_errors(const DtModel *model)
{
    return !isnan(model->sizes[0].validation.error);
}

typedef struct DtConfusionCell {
    int32_t actual;
    int32_t predicted;
    int64_t rows;
    int64_t cv_rows;
} DtConfusionCell;

/* The cells that hold a row, by actual and then predicted class. */
typedef struct DtConfusionTable {
    DtConfusionCell *cells;
    size_t count;
} DtConfusionTable;

DtConfusionTable dt_confusion_table(const DtHost *host, const DtModel *model);

/* One target's part of an inner node's gain. */
double dt_target_gain(const DtModel *model, int32_t node, uint32_t target);

/* The sum of the targets' parts. */
double dt_targets_gain(const DtModel *model, int32_t node);

/* Each target's parts, added over the shown tree. */
double *dt_total_target_gains(const DtHost *host, const DtModel *model);

typedef struct DtRanked {
    double value;
    int32_t index;
} DtRanked;

/* The greatest first, and the earliest of equals. NaN counts as 0. */
DtRanked *dt_rank(const DtHost *host, const double *values, size_t count);

DtRanked *dt_rank_features(const DtHost *host, const DtModel *model);
