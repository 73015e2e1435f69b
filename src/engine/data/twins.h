/* Identical rows in memory: finding them by their hashes, and parting those that are no copies. */
#pragma once

#include "engine/data/data.h"
#include "engine/support/team.h"

/* Of each row's features and targets. Weights are left out, so scaling them keeps the folds. */
uint64_t *dt_hash_rows(DtTeam *team, const DtData *data);

/*
 * Gives twins different hashes, so that they draw their folds independently. Copies keep theirs.
 * `hashes` go by source row, and `order` has twins side by side. Returns whether there are copies.
 */
bool dt_part_twins(const DtHost *host, const DtData *data, const uint32_t *order, uint64_t *hashes);
