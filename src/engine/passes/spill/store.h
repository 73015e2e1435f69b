/*
 * Subtrees wait in a file, since a fully grown tree can take as much memory as its rows. They come
 * back pruned as far as memory requires.
 */
#pragma once

#include "engine/grow/tree.h"
#include "engine/passes/protocol/source.h"

#define DT_ALPHA_BUCKETS 1024

/* A held-out loss that outlives its rows, and keeps their classes for the confusion matrix. */
typedef struct DtCountedLoss {
    DtHeldOutLoss loss;
    const DtClassShare *classes;
    uint32_t class_count;
} DtCountedLoss;

/* The caller sets the first five, and zeroes the rest. */
typedef struct DtSubtreeStore {
    DtRowSource *source;
    size_t buffer_bytes;
    uint32_t target_count;
    uint32_t fold_trees;
    double root_cost;

    uint64_t file_bytes;

    /* The memory that nodes will take, by the alpha that prunes them. It falls from `root_cost`. */
    double bytes_by_alpha[DT_ALPHA_BUCKETS];
} DtSubtreeStore;

/* Where a subtree lies in DT_FILE_SUBTREES. All zeroes is none. */
typedef struct DtStoredSubtree {
    uint64_t start;
    uint64_t end;
} DtStoredSubtree;

/* `tree_weight` is that of the whole tree's root. Its working memory stays allocated in `host`. */
DtStoredSubtree dt_store_subtree(const DtHost *host, DtSubtreeStore *store, const DtTreeNode *root,
                                 double tree_weight, const DtLossFunction *loss_function);

/* The least alpha to prune at for the full tree and one more to fit; -Infinity for no pruning. */
double dt_store_alpha_floor(const DtSubtreeStore *store, size_t tree_bytes);

/* Gives a subtree pruned at `floor`. Its held-out losses are DtCountedLosses. */
DtTreeNode *dt_load_subtree(const DtHost *host, DtPool *pool, const DtSubtreeStore *store,
                            DtStoredSubtree subtree, double floor);
