/* Visiting the shown tree in preorder, with the path that leads to each node. */
#pragma once

#include "engine/model/route.h"
#include "engine/support/limits.h"

typedef struct DtWalk {
    const DtHost *host;
    const DtModel *model;
    int32_t max_depth; /* deeper nodes are skipped */
    int32_t node;
    int32_t depth;
    int32_t path[DT_MAX_DEPTH + 1]; /* from the root to the node */
} DtWalk;

/* The first dt_walk_next then goes to the root. */
static inline DtWalk dt_walk_start(const DtHost *host, const DtModel *model, int32_t max_depth)
{
    return (DtWalk){host, model, DT_MIN(max_depth, DT_MAX_DEPTH), .node = -1, .depth = -1};
}

/* False after the last node. Checks for cancellation. */
bool dt_walk_next(DtWalk *walk);

/* Whether the node is a "tip": a leaf, or a subtree that max_depth cuts off. */
static inline bool dt_walk_at_tip(const DtWalk *walk)
{
    return walk->depth == walk->max_depth || dt_model_is_leaf(walk->model, walk->node);
}

/* The side that the path takes below its node at `depth`. */
static inline DtSide dt_walk_side(const DtWalk *walk, int32_t depth)
{
    DT_ASSERT(depth >= 0 && depth < walk->depth);
    return walk->path[depth + 1] == walk->path[depth] + 1 ? DT_LEFT : DT_RIGHT;
}

static inline DtSide dt_other_side(DtSide side)
{
    return side == DT_LEFT ? DT_RIGHT : DT_LEFT;
}

/* For each node of the shown tree, the leaves at or below it. */
int32_t *dt_count_leaves(const DtHost *host, const DtModel *model);

/* The greatest depth, up to `max_depth`, down to which a walk has at most `max_tips` tips. */
int32_t dt_depth_that_fits(const DtHost *host, const DtModel *model, int32_t max_tips,
                           int32_t max_depth);
