/* Finishing one node in memory, with the grower that dt_train uses. */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

/*
 * Grows and stores the subtree of a node whose rows are at `offset` in DT_FILE_ROWS_BY_NODE.
 * `pass` tells which are held out.
 * If memory runs out, the node goes back to the passes, and only smaller ones are fetched again.
 */
void dt_finish_subtree(DtCoordinator *job, DtTopNode *node, const DtPass *pass, uint64_t offset);
