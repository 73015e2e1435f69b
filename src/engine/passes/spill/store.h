/*
 * Subtrees wait in a file, since a fully grown tree can take as much memory as its rows. They come
 * back pruned as far as memory requires.
 */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

void dt_store_start(DtCoordinator *job);

/* `data` has the labels of held-out rows. Allocates from the work arena. */
void dt_store_subtree(DtCoordinator *job, DtTopNode *node, const DtTreeNode *root,
                      const DtData *data);

/* The least alpha to prune at for the full tree and one more to fit; -Infinity for no pruning. */
double dt_store_alpha_floor(const DtCoordinator *job);

/* Hangs a tree's subtrees, pruned at `floor`, on its top. Its visits are DtCountedVisits. */
DtTreeNode *dt_store_load_tree(DtCoordinator *job, const DtHost *host, DtPool *pool, uint32_t tree,
                               double floor);
