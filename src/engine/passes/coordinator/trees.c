/*
 * Fully grown trees may not fit in memory. They are then loaded pruned at a floor, which leaves the
 * sequence and its errors as they are above that alpha. The model keeps only the sizes above it.
 */
#include "engine/passes/coordinator/steps.h"
#include "engine/train/finish.h"
#include "engine/validate/crossval.h"

static double alpha_floor(const DtCoordinator *coordinator)
{
    return dt_store_alpha_floor(coordinator->store, coordinator->allowance.tree_bytes);
}

static DtTreeNode *load_tree(DtCoordinator *coordinator, const DtHost *host, DtPool *pool,
                             uint32_t tree)
{
    double floor = alpha_floor(coordinator);

    for (DtTopNode *node = coordinator->nodes; node != NULL; node = node->next) {
        DT_ASSERT(node->state == DT_NEEDS_NOTHING);
        if (node->tree == tree && node->subtree.end > 0)
            *node->grown = dt_load_subtree(host, pool, coordinator->store, node->subtree, floor);
    }
    return coordinator->trees[tree].root;
}

/* The losses last until the work arena is reset. */
static DtFoldLosses load_fold(DtCoordinator *coordinator, uint32_t tree)
{
    const DtHost *host = &coordinator->work->host;
    DtPool pool = {0};

    return dt_fold_losses(host, &pool, load_tree(coordinator, host, &pool, tree));
}

static void count_confusion(DtCoordinator *coordinator, double alpha, DtConfusionMatrix *matrix)
{
    for (uint32_t tree = 1; tree <= coordinator->layout.folds; tree++) {
        DtFoldLosses fold = load_fold(coordinator, tree);

        for (size_t i = 0; i < fold.count; i++) {
            const DtCountedLoss *node = (const DtCountedLoss *)fold.nodes[i];

            if (dt_is_leaf_at(&node->loss, alpha))
                dt_count_confusion(coordinator->host, matrix, &node->loss, node->classes,
                                   node->class_count);
        }
        dt_arena_reset(coordinator->work);
    }
}

static DtChoice cross_validate(void *context, DtSequence sequence)
{
    DtCoordinator *coordinator = context;
    const DtRowLayout *layout = &coordinator->layout;
    DtCurve curve =
        dt_curve_create(coordinator->host, sequence, &coordinator->options, layout->classes > 0);

    for (uint32_t tree = 1; tree < dt_layout_trees(layout); tree++) {
        dt_curve_add_fold(coordinator->host, &curve, load_fold(coordinator, tree));
        dt_arena_reset(coordinator->work);
        if (tree % layout->folds == 0)
            dt_curve_end_repeat(&curve);
    }

    DtChoice choice = dt_curve_finish(&curve);

    choice.has_copies = coordinator->copies.found;
    if (layout->classes > 0)
        count_confusion(coordinator, dt_curve_fold_alpha(&curve, choice.size), &choice.confusion);
    return choice;
}

DtTrained dt_finish_trees(DtCoordinator *coordinator)
{
    const DtHost *host = coordinator->host;
    DtData sample = dt_data_of_rows(host, coordinator, &coordinator->sample);
    DtGrownTree grown = {
        .root = load_tree(coordinator, host, &coordinator->pool, 0),
        .data = &sample,
        .stopped_at_max_depth = coordinator->stopped_at_max_depth,
        .alpha_floor = alpha_floor(coordinator),
        .cross_validate = cross_validate,
        .context = coordinator,
    };
    DtTrained trained =
        dt_finish_training(host, &coordinator->set->schema, &coordinator->options, &grown);

    trained.model.summary.in_passes = true;
    return trained;
}
