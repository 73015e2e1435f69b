/* The one rule that sends a row left or right, in training, scoring and explanation alike. */
#pragma once

#include <math.h>

#include "engine/model/model.h"

typedef enum DtSide {
    DT_LEFT,
    DT_RIGHT,
    DT_NO_SIDE
} DtSide;

/* A feature's value in some row: a level index for a category, NaN when missing or unknown. */
typedef double (*DtValueReader)(const void *row, int32_t feature);

static inline bool dt_levels_contain(const uint32_t *split_levels, DtSpan span, uint32_t level)
{
    uint32_t low = span.start;
    uint32_t high = span.start + span.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (split_levels[middle] == level)
            return true;
        if (split_levels[middle] < level)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* The side that one split gives a value, or DT_NO_SIDE when it counts as missing there. */
static inline DtSide dt_split_side(const DtSplit *split, const uint32_t *split_levels, double value)
{
    if (isnan(value))
        return DT_NO_SIDE;
    if (!isnan(split->threshold))
        return (value < split->threshold) != split->reversed ? DT_LEFT : DT_RIGHT;
    if (dt_levels_contain(split_levels, split->left_levels, (uint32_t)value))
        return DT_LEFT;
    if (dt_levels_contain(split_levels, split->right_levels, (uint32_t)value))
        return DT_RIGHT;
    return DT_NO_SIDE;
}

static inline int32_t dt_child(const DtModel *model, int32_t node, DtSide side)
{
    return side == DT_LEFT ? node + 1 : model->nodes[node].right;
}

static inline DtSide dt_missing_side(const DtSplit *split)
{
    return split->missing_left ? DT_LEFT : DT_RIGHT;
}

/*
 * The side that a row takes at a node. `splits` is the chosen split followed by its surrogates.
 * Unless NULL, `decider` gets the one that placed the row, or NULL when none could.
 */
static inline DtSide dt_route(const DtSplit *splits, uint32_t surrogate_count,
                              const uint32_t *split_levels, DtValueReader read, const void *row,
                              const DtSplit **decider)
{
    for (const DtSplit *split = splits; split <= splits + surrogate_count; split++) {
        DtSide side = dt_split_side(split, split_levels, read(row, split->feature));

        if (side != DT_NO_SIDE) {
            if (decider != NULL)
                *decider = split;
            return side;
        }
    }
    if (decider != NULL)
        *decider = NULL;
    return dt_missing_side(splits);
}
