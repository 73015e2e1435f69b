/* The splits on a path, merged by feature: x < 5, y = a, x >= 2 gives 2 <= x < 5, and y = a. */
#pragma once

#include "render/text/walk.h"

/* One side of one split. */
typedef struct DtTurn {
    const DtSplit *split;
    DtSide side;
    const struct DtTurn *earlier; /* the path's previous turn on the same feature, or NULL */
} DtTurn;

typedef struct DtConstraint {
    int32_t feature;
    const DtTurn *last;
    double lower;        /* an ordered feature is at least this */
    double upper;        /* and below this, unless it is NaN */
    bool passes_missing; /* a missing value can take every turn */
    bool saw_missing;    /* training met one at some turn */
    bool has_surrogates; /* they, and not the constraint, place the rows that lack the feature */
} DtConstraint;

/* The constraints of a path, in the order of their first turns. */
typedef struct DtConstraints {
    DtConstraint items[DT_MAX_DEPTH];
    int32_t count;
    DtTurn turns[DT_MAX_DEPTH];
    int32_t *item_of_feature; /* all -1 outside dt_constraints_merge */
} DtConstraints;

static inline DtSpan dt_side_levels(const DtSplit *split, DtSide side)
{
    return side == DT_LEFT ? split->left_levels : split->right_levels;
}

/* The constraint of a single turn, which must outlive it. */
DtConstraint dt_turn_constraint(const DtTurn *turn);

DtConstraints *dt_constraints_new(const DtHost *host, const DtModel *model);

/* Merges the turns that lead to the walk's node; those with surrogates only if asked to. */
void dt_constraints_merge(DtConstraints *constraints, const DtWalk *walk, bool with_surrogates);

/* Whether no value of an ordered feature meets the constraint. */
static inline bool dt_range_is_empty(const DtConstraint *constraint)
{
    return constraint->upper <= constraint->lower;
}
