/* From the visits of all folds to the validated figures of every size. */
#pragma once

#include "engine/grow/held_out.h"
#include "engine/validate/prune.h"

/* The nodes of one fold's tree that are its held-out rows' leaves at some alpha. */
typedef struct DtFoldLosses {
    const DtHeldOutLoss **visits;
    size_t count;
} DtFoldLosses;

typedef struct DtCurve {
    DtSequence sequence; /* gets the figures */
    const DtOptions *options;
    bool classifies;
    double *fold_alphas; /* for each size, where the folds' trees are pruned */
    DtLossSums *ranges;  /* a segment tree over the sizes */
    DtSize *one_repeat;
    DtValidation asked;      /* at an alpha that the user gave, or unpruned */
    DtLossSums asked_losses; /* likewise, in the repeat under way */
} DtCurve;

/* Ranks a fold's tree for pruning, and gives its visits their alphas. */
DtFoldLosses dt_fold_losses(const DtHost *host, DtPool *pool, const DtTreeNode *root);

DtCurve dt_curve_create(const DtHost *host, DtSequence sequence, const DtOptions *options,
                        bool classifies);
void dt_curve_add_fold(const DtHost *host, DtCurve *curve, DtFoldLosses fold);
void dt_curve_end_repeat(DtCurve *curve);

/* Once all repeats are added: averages them, and chooses the tree to show. */
DtChoice dt_curve_finish(DtCurve *curve);

/* Where to prune the folds' trees so that they stand for that tree. */
double dt_curve_fold_alpha(const DtCurve *curve, int32_t shown_size);

static inline bool dt_is_leaf_at(const DtHeldOutLoss *visit, double alpha)
{
    return visit->leaf_from <= alpha && alpha < visit->leaf_until;
}
