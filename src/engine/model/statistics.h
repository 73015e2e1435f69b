/* Figures that follow from a model, for scoring and for reports alike. */
#pragma once

#include "engine/model/prediction.h"

/* Of the shown tree, on its training rows. */
typedef struct DtShownTree {
    int32_t leaves;
    int32_t depth;
    double cost;     /* R: the leaves' costs divided by N */
    double accuracy; /* by weight; NaN in regression */
} DtShownTree;

/* The shown tree's next node in preorder; node_count after its last. A whole walk is linear. */
int32_t dt_next_shown(const DtModel *model, int32_t node);

/* An inner node's impurity less its children's, and not below 0. */
double dt_node_gain(const DtModel *model, int32_t node);

/* The accuracy of giving every training row the root's label; NaN in regression. */
double dt_root_accuracy(const DtModel *model);

DtShownTree dt_shown_tree(const DtModel *model);

/* Fills one figure for each feature. They add up to 1, or are all 0 when nothing is gained. */
void dt_importance(const DtModel *model, double *importance);

/* The index of a text, which need not be terminated, among `count` in byte order; or -1. */
int32_t dt_find_text(const DtModel *model, const DtText *sorted, uint32_t count, const char *text,
                     size_t length);
