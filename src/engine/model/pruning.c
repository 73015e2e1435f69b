#include "engine/model/pruning.h"

#include <math.h>

static int32_t smallest_within(const DtSize *sizes, int32_t count, double error)
{
    for (int32_t size = 0; size < count; size++) {
        if (sizes[size].validation.error <= error + DT_TOLERANCE)
            return size;
    }
    return 0;
}

static int32_t least_error(const DtSize *sizes, int32_t count)
{
    double least = INFINITY;

    for (int32_t size = 0; size < count; size++)
        least = fmin(least, sizes[size].validation.error);
    return smallest_within(sizes, count, least);
}

int32_t dt_choose_size(const DtSize *sizes, int32_t count, int32_t grown_leaves, DtPruning pruning)
{
    int32_t size = 0;

    if (dt_pruning_keeps_all(pruning))
        return grown_leaves > sizes[count - 1].leaves ? count : count - 1;

    if (pruning.rule == DT_PRUNE_ALPHA) {
        while (size + 1 < count && sizes[size].alpha > pruning.alpha + DT_TOLERANCE * sizes[0].cost)
            size++;
        return size;
    }
    if (pruning.rule == DT_PRUNE_LEAVES) {
        while (size + 1 < count && sizes[size + 1].leaves <= pruning.leaves)
            size++;
        return size;
    }

    size = least_error(sizes, count);
    if (pruning.rule == DT_PRUNE_MIN)
        return size;
    return smallest_within(sizes, count, sizes[size].validation.error + sizes[size].validation.se);
}

const DtSize *dt_best_size(const DtModel *model, DtPruneRule rule)
{
    DtPruning pruning = {.rule = rule};

    DT_ASSERT(rule == DT_PRUNE_MIN || rule == DT_PRUNE_1SE);
    return &model->sizes[dt_choose_size(model->sizes, (int32_t)model->size_count, 0, pruning)];
}

bool dt_keeps_size_for(const DtModel *model, DtPruning pruning)
{
    const DtSize *largest = &model->sizes[model->size_count - 1];

    if (!model->summary.truncated)
        return true;
    switch (pruning.rule) {
    case DT_PRUNE_MIN:
        return dt_keeps_least_error(model);
    case DT_PRUNE_1SE:
        return model->summary.one_se_leaves <= largest->leaves;
    case DT_PRUNE_ALPHA:
        return pruning.alpha >= largest->alpha;
    case DT_PRUNE_LEAVES:
        return pruning.leaves <= largest->leaves;
    default:
        return false;
    }
}

void dt_show_size(DtModel *model, DtPruning pruning)
{
    DtSummary *summary = &model->summary;

    /* Rule 1se needs the size of least error. If that was not kept, use training's choice. */
    if (pruning.rule == DT_PRUNE_1SE && !dt_keeps_least_error(model))
        pruning = (DtPruning){.rule = DT_PRUNE_LEAVES, .leaves = summary->one_se_leaves};

    int32_t count = (int32_t)model->size_count;
    int32_t size =
        dt_choose_size(model->sizes, count, (int32_t)(model->node_count + 1) / 2, pruning);
    DtSize shown = size < count ? model->sizes[size] : (DtSize){.validation = {NAN, NAN, NAN}};

    /* The confusion matrix is that of the tree that training chose, so it fits no other. */
    if (size != summary->shown_size || shown.validation.error != summary->validation.error ||
        shown.validation.accuracy != summary->validation.accuracy)
        model->confusion_count = 0;
    summary->shown_size = size;
    summary->validation = shown.validation;
    summary->alpha = pruning.rule == DT_PRUNE_ALPHA ? pruning.alpha : shown.alpha;
}
