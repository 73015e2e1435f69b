#include "engine/model/pruning.h"

#include <math.h>

static int32_t smallest_within(const DtSize *sizes, int32_t count, double error)
{
    for (int32_t size = 0; size < count; size++) {
        if (sizes[size].validation.error <= error + DT_TOLERANCE)
            return size;
    }
    return 0;
}

static int32_t least_error(const DtSize *sizes, int32_t count)
{
    double least = INFINITY;

    for (int32_t size = 0; size < count; size++)
        least = fmin(least, sizes[size].validation.error);
    return smallest_within(sizes, count, least);
}

int32_t dt_choose_size(const DtSize *sizes, int32_t count, int32_t grown_leaves, DtPruning pruning)
{
    int32_t size = 0;

    if (dt_pruning_keeps_all(pruning))
        return grown_leaves > sizes[count - 1].leaves ? count : count - 1;

    if (pruning.rule == DT_PRUNE_ALPHA) {
        while (size + 1 < count && sizes[size].alpha > pruning.alpha + DT_TOLERANCE * sizes[0].cost)
            size++;
        return size;
    }
    if (pruning.rule == DT_PRUNE_LEAVES) {
        while (size + 1 < count && sizes[size + 1].leaves <= pruning.leaves)
            size++;
        return size;
    }

    size = least_error(sizes, count);
    if (pruning.rule == DT_PRUNE_MIN)
        return size;
    return smallest_within(sizes, count, sizes[size].validation.error + sizes[size].validation.se);
}
