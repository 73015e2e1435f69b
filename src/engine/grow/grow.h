/* Growing a tree, depth first: by histograms while nodes are large, then by sorted lists. */
#pragma once

#include "engine/grow/grower.h"

/* Sorts or codes the rows, once for all trees. */
DtTraining *dt_training_create(DtTeam *team, const DtData *data, const DtOptions *options);

/*
 * Renumbers the rows in the full tree's order of leaves, where that pays. The folds' trees resemble
 * it, so their nodes then find their rows close together.
 */
void dt_training_reorder(DtTraining *forest, const uint32_t *order);

/*
 * The part's rows and those held out must be all of the forest's. The full tree may be left to
 * other workers in part: it is complete after dt_team_finish.
 */
void dt_grow(DtThread *worker, DtTreeSpec *growth, DtSample part, DtTreeNode **root);
