#include "engine/validate/crossval.h"

#include "engine/data/folds.h"
#include "engine/data/twins.h"
#include "engine/grow/grow.h"
#include "engine/split/handicap.h"
#include "engine/validate/curve.h"

/* About what a fold's tree takes for each leaf while it is grown and ranked. */
#define FOLD_BYTES_PER_LEAF 400

/* Trees with fewer leaves than this take too little memory to matter. */
#define MANY_LEAVES 10000

typedef struct Validator {
    const DtTraining *forest;
    const DtFullTree *tree;
    DtLossFunction scoring;
    DtFolds folds;
    DtFoldLosses *fold_visits; /* of the repeat under way */
    const uint32_t *guide_places;
    DtScratch *fold_rows; /* for each worker */
    size_t first_in_wave;
    atomic_int_fast64_t folds_done;
} Validator;

static uint32_t *rows_outside_fold(const Validator *validator, DtThread *worker, size_t fold)
{
    uint32_t all = validator->forest->data->row_count;
    uint32_t *rows = DT_SCRATCH(&worker->host, &validator->fold_rows[worker->index], uint32_t, all);
    uint32_t count = 0;

    for (uint32_t row = 0; row < all; row++) {
        rows[count] = row;
        count += validator->folds.fold_of_row[row] != fold;
    }
    return rows;
}

static bool same_handicaps(const bool *a, const bool *b, uint32_t feature_count)
{
    return a == NULL || b == NULL ? a == b : memcmp(a, b, feature_count * sizeof(bool)) == 0;
}

static void grow_fold(DtThread *worker, void *context, size_t in_wave)
{
    Validator *validator = context;
    size_t fold = validator->first_in_wave + in_wave;
    const DtTraining *forest = validator->forest;
    const DtHost *host = &worker->host;
    DtGrower *grower = &forest->growers[worker->index];
    const uint32_t *starts = validator->folds.starts;
    DtSample part = {
        .rows = rows_outside_fold(validator, worker, fold),
        .row_count = forest->data->row_count - (starts[fold + 1] - starts[fold]),
        .held_out = validator->folds.rows + starts[fold],
        .held_out_count = starts[fold + 1] - starts[fold],
    };
    DtTreeSpec growth = {
        .forest = forest,
        .handicapped =
            dt_find_handicapped(host, &grower->fold_nodes, forest->data, part.rows, part.row_count),
        .scoring = &validator->scoring,
        .guide_places = validator->guide_places,
    };
    DtTreeNode *root;

    if (validator->guide_places != NULL &&
        same_handicaps(growth.handicapped, validator->tree->handicapped,
                       forest->data->feature_count))
        part.guide = validator->tree->root;
    dt_grow(worker, &growth, part, &root);

    DtFoldLosses visits = dt_fold_losses(host, &grower->visits, root);

    /* Only these outlive the fold's tree. */
    for (size_t i = 0; i < visits.count; i++)
        visits.visits[i] =
            dt_held_out_loss_copy(host, &grower->visits, &validator->scoring, visits.visits[i]);
    validator->fold_visits[fold] = visits;
    dt_pool_clear(host, &grower->fold_nodes);

    int64_t done = ++validator->folds_done;

    if (worker->index == 0 && forest->options->report_progress != NULL)
        forest->options->report_progress(DT_PHASE_VALIDATING, done);
}

/* Leaving out one row changes few nodes, so the full tree guides those folds. */
static const uint32_t *guide_places(const DtHost *host, const Validator *validator)
{
    uint32_t count = validator->forest->data->row_count;

    if (validator->folds.count < count)
        return NULL;

    uint32_t *places = DT_NEW(host, uint32_t, count);

    for (uint32_t place = 0; place < count; place++)
        places[validator->tree->rows[place]] = place;
    return places;
}

/* Lists the visits that are leaves at an alpha. */
static DtFoldLosses leaves_at(const DtHost *host, const DtFoldLosses *folds, size_t fold_count,
                              double alpha)
{
    DtFoldLosses leaves = {0};
    size_t capacity = 0;

    for (const DtFoldLosses *fold = folds; fold < folds + fold_count; fold++) {
        for (size_t i = 0; i < fold->count; i++) {
            if (!dt_is_leaf_at(fold->visits[i], alpha))
                continue;
            leaves.visits = dt_reserve(host, (void *)leaves.visits, &capacity, leaves.count + 1,
                                       sizeof(DtHeldOutLoss *));
            leaves.visits[leaves.count++] = fold->visits[i];
        }
        dt_check_cancel(host);
    }
    return leaves;
}

static void count_confusion(const DtHost *host, const DtData *data, DtFoldLosses leaves,
                            DtChoice *choice)
{
    double *pairs = DT_NEW(host, double, data->row_count);
    DtEntry *order = DT_NEW(host, DtEntry, data->row_count);
    DtConfusion *cells = NULL;
    size_t capacity = 0;
    uint32_t count = 0;

    for (size_t i = 0; i < leaves.count; i++) {
        const DtHeldOutLoss *leaf = leaves.visits[i];

        for (uint32_t j = 0; j < leaf->row_count; j++)
            pairs[count++] = data->labels[leaf->rows[j]] * data->class_count + leaf->label;
        dt_check_cancel(host);
    }
    dt_sort(host, &(DtScratch){0}, pairs, count, order);
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || order[i] & DT_ENTRY_NEW_VALUE) {
            int32_t pair = (int32_t)pairs[dt_entry_row(order[i])];

            cells = dt_reserve(host, cells, &capacity, choice->confusion_count + 1,
                               sizeof(DtConfusion));
            cells[choice->confusion_count++] =
                (DtConfusion){0, pair / data->class_count, pair % data->class_count};
        }
        cells[choice->confusion_count - 1].rows++;
        dt_check_cancel_at(host, i);
    }
    choice->confusion = cells;
}

static void fill_held_out(const DtHost *host, const DtData *data, DtFoldLosses leaves,
                          DtHeldOutRow *held_out)
{
    for (size_t i = 0; i < leaves.count; i++) {
        const DtHeldOutLoss *leaf = leaves.visits[i];

        for (uint32_t j = 0; j < leaf->row_count; j++) {
            DtHeldOutRow *row = &held_out[dt_data_source_row(data, leaf->loss_rows[j])];

            row->label = leaf->label;
            row->probability = leaf->probability;
            row->means = leaf->means;
            row->loss = leaf->row_losses[j];
            dt_check_cancel_at(host, j);
        }
        dt_check_cancel(host);
    }
}

/* Large trees are grown a few at a time, and no more at once than fit in memory. */
static size_t folds_per_wave(const Validator *validator)
{
    DtTeam *team = validator->forest->team;
    size_t leaves = (size_t)validator->tree->sequence.grown_leaves;
    size_t affordable = dt_team_spare_bytes(team) / (leaves * FOLD_BYTES_PER_LEAF);

    if (leaves < MANY_LEAVES)
        return validator->folds.count;
    return DT_MAX(DT_MIN((size_t)dt_team_size(team), affordable), 1);
}

/* Returns the folds' visits if they are to be kept, else NULL. */
static DtFoldLosses *run_repeat(const DtHost *host, Validator *validator, DtCurve *curve,
                                bool keep_visits)
{
    const DtTraining *forest = validator->forest;
    size_t fold_count = validator->folds.count;

    validator->fold_visits = DT_NEW(host, DtFoldLosses, fold_count);
    for (size_t fold = 0; fold < fold_count;) {
        size_t end = DT_MIN(fold + folds_per_wave(validator), fold_count);

        validator->first_in_wave = fold;
        dt_team_for_each(forest->team, end - fold, grow_fold, validator);
        for (; fold < end; fold++)
            dt_curve_add_fold(host, curve, validator->fold_visits[fold]);
        for (int worker = 0; worker < dt_team_size(forest->team) && !keep_visits; worker++)
            dt_pool_clear(host, &forest->growers[worker].visits);
    }
    dt_curve_end_repeat(curve);
    if (keep_visits)
        return validator->fold_visits;
    dt_release(host, validator->fold_visits);
    return NULL;
}

DtChoice dt_cross_validate(DtTraining *forest, const DtFullTree *tree, const DtMatrix *given_folds,
                           DtHeldOutRow *held_out)
{
    const DtHost *host = &dt_team_leader(forest->team)->host;
    uint64_t *hashes = dt_hash_rows(forest->team, forest->data);

    dt_training_reorder(forest, tree->rows);

    const DtData *data = forest->data;
    const DtOptions *options = forest->options;
    DtCurve curve = dt_curve_create(host, tree->sequence, options, data->class_count > 0);
    DtFoldLosses **repeats = DT_NEW(host, DtFoldLosses *, options->repeats);
    Validator validator = {
        .forest = forest,
        .tree = tree,
        .scoring =
            dt_loss_function(host, data, options, tree->root->weight, tree->sequence.sizes[0].cost),
        .folds = dt_folds_create(host, data, hashes, given_folds, (uint32_t)options->folds),
        .fold_rows = DT_NEW_ZEROED(host, DtScratch, dt_team_size(forest->team)),
    };
    size_t fold_count = validator.folds.count;

    validator.scoring.keep_predictions = held_out != NULL;
    validator.guide_places = guide_places(host, &validator);

    /* The first repeat runs last, since its visits give the confusion once the size is chosen. */
    for (int32_t repeat = options->repeats - 1; repeat >= 0; repeat--) {
        bool keep_visits = held_out != NULL || (repeat == 0 && data->class_count > 0);

        dt_folds_deal(host, &validator.folds, options->seed, repeat);
        repeats[repeat] = run_repeat(host, &validator, &curve, keep_visits);
        for (uint32_t row = 0; row < data->row_count && held_out != NULL; row++) {
            held_out[(size_t)repeat * data->row_count + dt_data_source_row(data, row)].fold =
                validator.folds.fold_of_row[row];
            dt_check_cancel_at(host, row);
        }
    }

    DtChoice choice = dt_curve_finish(&curve);
    double alpha = dt_curve_fold_alpha(&curve, choice.size);

    choice.has_copies = validator.folds.has_copies;
    if (data->class_count > 0)
        count_confusion(host, data, leaves_at(host, repeats[0], fold_count, alpha), &choice);
    for (int32_t repeat = 0; repeat < options->repeats && held_out != NULL; repeat++)
        fill_held_out(host, data, leaves_at(host, repeats[repeat], fold_count, alpha),
                      held_out + (size_t)repeat * data->row_count);
    return choice;
}
