#include "engine/grow/tree.h"

static DtNodeDetail *detail_of(const DtHost *host, DtPool *pool, const DtNodeStats *stats)
{
    DtNodeDetail *detail = DT_POOL_NEW(host, pool, DtNodeDetail, 1);

    *detail = (DtNodeDetail){
        .figures.rows = stats->rows,
        .figures.weight = stats->weight,
        .figures.impurity = stats->impurity,
        .figures.cost = stats->cost,
        .figures.shares.count = stats->share_count,
        .figures.label = stats->label,
        .shares =
            dt_pool_copy(host, pool, stats->shares, stats->share_count * sizeof(DtClassShare)),
        .means = dt_pool_copy(host, pool, stats->means, stats->target_count * sizeof(double)),
    };
    return detail;
}

DtTreeNode *dt_tree_node(const DtHost *host, DtPool *pool, const DtNodeStats *stats,
                         bool with_detail)
{
    DtTreeNode *node = DT_POOL_NEW(host, pool, DtTreeNode, 1);

    *node = (DtTreeNode){.cost = stats->cost, .weight = stats->weight, .rows = stats->rows};
    if (with_detail)
        node->detail = detail_of(host, pool, stats);
    return node;
}

static void keep_levels(DtSpan *span, const uint32_t *from, uint32_t *to, uint32_t *used)
{
    for (uint32_t i = 0; i < span->count; i++)
        to[*used + i] = from[span->start + i];
    span->start = *used;
    *used += span->count;
}

void dt_tree_keep_splits(const DtHost *host, DtPool *pool, DtNodeDetail *detail,
                         const DtSplit *splits, uint32_t surrogate_count, uint32_t rival_count,
                         const uint32_t *split_levels)
{
    uint32_t count = 1 + surrogate_count + rival_count;
    DtSplit *kept = dt_pool_copy(host, pool, splits, count * sizeof(DtSplit));
    size_t level_count = 0;
    uint32_t used = 0;

    for (uint32_t i = 0; i < count; i++)
        level_count += kept[i].left_levels.count + kept[i].right_levels.count;

    uint32_t *levels = DT_POOL_NEW(host, pool, uint32_t, level_count);

    for (uint32_t i = 0; i < count; i++) {
        keep_levels(&kept[i].left_levels, split_levels, levels, &used);
        keep_levels(&kept[i].right_levels, split_levels, levels, &used);
    }
    detail->splits = kept;
    detail->split_levels = levels;
    detail->figures.surrogate_count = surrogate_count;
    detail->figures.rival_count = rival_count;
}
