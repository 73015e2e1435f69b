#include "render/text/walk.h"

bool dt_walk_next(DtWalk *walk)
{
    dt_check_cancel(walk->host);
    if (walk->depth < 0 || !dt_walk_at_tip(walk)) {
        walk->path[++walk->depth] = ++walk->node;
        return true;
    }
    /* Climb to the nearest ancestor whose right side is still to be visited. */
    for (int32_t parent = walk->depth - 1; parent >= 0; parent--) {
        if (dt_walk_side(walk, parent) == DT_LEFT) {
            walk->node = dt_child(walk->model, walk->path[parent], DT_RIGHT);
            walk->depth = parent + 1;
            walk->path[walk->depth] = walk->node;
            return true;
        }
    }
    return false;
}

int32_t *dt_count_leaves(const DtHost *host, const DtModel *model)
{
    int32_t *leaves = DT_NEW(host, int32_t, model->node_count);

    for (int32_t node = (int32_t)model->node_count - 1; node >= 0; node--) {
        if (dt_model_is_leaf(model, node))
            leaves[node] = 1;
        else
            leaves[node] = leaves[node + 1] + leaves[model->nodes[node].right];
    }
    return leaves;
}

int32_t dt_depth_that_fits(const DtHost *host, const DtModel *model, int32_t max_tips,
                           int32_t max_depth)
{
    int32_t splits_at[DT_MAX_DEPTH + 1] = {0};
    int32_t depth = 0;
    DtWalk walk = dt_walk_start(host, model, max_depth);

    while (dt_walk_next(&walk))
        splits_at[walk.depth] += !dt_walk_at_tip(&walk);

    /* Each split adds one tip. */
    for (int32_t tips = 1; splits_at[depth] > 0 && tips + splits_at[depth] <= max_tips; depth++)
        tips += splits_at[depth];
    return depth;
}
