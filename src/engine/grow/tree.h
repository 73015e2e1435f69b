/* A grown tree, before it is pruned and packed. Trees may share subtrees. */
#pragma once

#include "engine/data/node_stats.h"

/* What the model keeps of a node. Spans in `figures` and `splits` refer to these arrays. */
typedef struct DtNodeDetail {
    DtNode figures;
    const DtClassShare *shares;
    const double *means;
    const DtSplit *splits;
    const uint32_t *split_levels;
} DtNodeDetail;

typedef struct DtTreeNode {
    struct DtTreeNode *left; /* NULL in a leaf */
    struct DtTreeNode *right;
    double cost;
    double weight;
    int64_t rows;
    DtNodeDetail *detail;        /* only in the full tree */
    struct DtHeldOutLoss *visit; /* only where held-out rows pass */
} DtTreeNode;

static inline bool dt_is_large_enough(const DtOptions *options, int64_t rows)
{
    return rows >= options->min_split && rows / 2 >= options->min_leaf;
}

DtTreeNode *dt_tree_node(const DtHost *host, DtPool *pool, const DtNodeStats *summary,
                         bool with_detail);

/* `splits` are the chosen one, its surrogates and its rivals, with spans in `split_levels`. */
void dt_tree_keep_splits(const DtHost *host, DtPool *pool, DtTreeNode *node, const DtSplit *splits,
                         uint32_t surrogate_count, uint32_t rival_count,
                         const uint32_t *split_levels);
