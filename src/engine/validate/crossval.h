/* Cross-validation of rows in memory: a tree for each fold, by the code that grew the full one. */
#pragma once

#include "engine/grow/grower.h"
#include "engine/validate/prune.h"

typedef struct DtFullTree {
    DtTreeNode *root;
    const uint32_t *rows; /* leaf by leaf */
    const bool *handicapped;
    DtSequence sequence;
} DtFullTree;

/*
 * Puts the validated figures into the tree's sequence, and chooses the subtree to show.
 * `given_folds` and `held_out` (see DtTrained) may be NULL.
 */
DtChoice dt_cross_validate(DtTraining *forest, const DtFullTree *tree, const DtMatrix *given_folds,
                           DtHeldOutRow *held_out);
