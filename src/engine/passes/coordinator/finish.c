/*
 * Fully grown trees may not fit in memory. They are then loaded pruned at a floor, which leaves the
 * sequence and its errors as they are above that alpha. The model keeps only the sizes above it.
 */
#include "engine/passes/coordinator/finish.h"

#include <stdlib.h>

#include "engine/passes/spill/store.h"
#include "engine/train/assemble.h"
#include "engine/train/kept.h"
#include "engine/validate/curve.h"

typedef struct Confusion {
    DtConfusion *cells;
    size_t count;
    size_t capacity;
} Confusion;

/* The visits last until the work arena is reset. */
static DtFoldLosses load_fold(DtCoordinator *job, uint32_t tree, double floor)
{
    const DtHost *host = &job->work->host;
    DtPool pool = {0};

    return dt_fold_losses(host, &pool, dt_store_load_tree(job, host, &pool, tree, floor));
}

static int compare_cells(const void *a, const void *b)
{
    const DtConfusion *first = a;
    const DtConfusion *second = b;

    if (first->actual != second->actual)
        return first->actual - second->actual;
    return first->predicted - second->predicted;
}

static void merge_equal_cells(Confusion *confusion)
{
    DtConfusion *cells = confusion->cells;
    size_t count = 0;

    if (confusion->count == 0)
        return;
    qsort(cells, confusion->count, sizeof(DtConfusion), compare_cells);
    for (size_t i = 0; i < confusion->count; i++) {
        if (count > 0 && compare_cells(&cells[count - 1], &cells[i]) == 0)
            cells[count - 1].rows += cells[i].rows;
        else
            cells[count++] = cells[i];
    }
    confusion->count = count;
}

static void add_to_confusion(const DtHost *host, Confusion *confusion, const DtCountedVisit *leaf)
{
    confusion->cells = dt_reserve(host, confusion->cells, &confusion->capacity,
                                  confusion->count + leaf->class_count, sizeof(DtConfusion));
    for (uint32_t i = 0; i < leaf->class_count; i++)
        confusion->cells[confusion->count++] =
            (DtConfusion){leaf->classes[i].rows, leaf->classes[i].label, leaf->visit.label};
}

static void count_confusion(DtCoordinator *job, double floor, double alpha, DtChoice *choice)
{
    Confusion confusion = {0};

    for (uint32_t tree = 1; tree <= job->layout.folds; tree++) {
        DtFoldLosses fold = load_fold(job, tree, floor);

        for (size_t i = 0; i < fold.count; i++) {
            if (dt_is_leaf_at(fold.visits[i], alpha))
                add_to_confusion(job->host, &confusion, (const DtCountedVisit *)fold.visits[i]);
        }
        dt_arena_reset(job->work);
        merge_equal_cells(&confusion);
    }
    choice->confusion = confusion.cells;
    choice->confusion_count = (uint32_t)confusion.count;
}

static DtChoice validate(DtCoordinator *job, DtSequence sequence, double floor)
{
    DtCurve curve = dt_curve_create(job->host, sequence, &job->options, job->layout.classes > 0);

    for (uint32_t tree = 1; tree < dt_layout_trees(&job->layout); tree++) {
        dt_curve_add_fold(job->host, &curve, load_fold(job, tree, floor));
        dt_arena_reset(job->work);
        if (tree % job->layout.folds == 0)
            dt_curve_end_repeat(&curve);
    }

    DtChoice choice = dt_curve_finish(&curve);

    if (job->layout.classes > 0)
        count_confusion(job, floor, dt_curve_fold_alpha(&curve, choice.size), &choice);
    return choice;
}

/* The root is what it is under any floor. */
static int32_t sizes_above(DtSequence sequence, double floor)
{
    int32_t count = 1;

    if (floor == -INFINITY)
        return sequence.count + 1;
    while (count < sequence.count && sequence.sizes[count].alpha > floor)
        count++;
    return count;
}

DtTrained dt_conclude_training(DtCoordinator *job)
{
    const DtHost *host = job->host;
    const DtSchema *schema = &job->set->schema;
    double floor = dt_store_alpha_floor(job);
    DtRanking ranking = dt_rank_nodes(host, dt_store_load_tree(job, host, &job->pool, 0, floor));
    DtSequence sequence = dt_pruning_sequence(host, &ranking);
    int32_t whole_sizes = sizes_above(sequence, floor);

    sequence.fitting = dt_fitting_sizes(host, schema, &ranking, sequence);
    sequence.fitting = DT_MIN(sequence.fitting, whole_sizes);

    DtChoice choice = job->layout.folds > 0 ? validate(job, sequence, floor)
                                            : dt_choose_subtree(sequence, job->options.pruning);

    if (choice.size >= whole_sizes)
        dt_fail(host, DT_ERROR_PASSES,
                "Lower max_depth, raise min_leaf, prune harder, or raise dtree.max_memory.",
                "the tree needs more memory than dtree.max_memory allows");

    DtTrained trained = {
        .model = dt_assemble_model(host, schema, &job->options, job->data.target_scales, &ranking,
                                   sequence, choice),
        .has_copies = job->copies.found,
        .is_cut_short = choice.is_cut_short,
        .stopped_at_max_depth = job->stopped_at_max_depth,
    };

    trained.model.summary.in_passes = true;
    return trained;
}
