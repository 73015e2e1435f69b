#include "engine/train/train.h"

#include "engine/data/folds.h"
#include "engine/data/twins.h"
#include "engine/grow/grow.h"
#include "engine/split/handicap.h"
#include "engine/support/tuning.h"
#include "engine/train/assemble.h"
#include "engine/train/findings.h"
#include "engine/train/kept.h"
#include "engine/validate/crossval.h"

static void report(const DtOptions *options, DtPhase phase)
{
    if (options->report_progress != NULL)
        options->report_progress(phase, 0);
}

static int threads_for(const DtTrainingSet *set, const DtOptions *options)
{
    double values =
        (double)set->targets->rows * (set->schema.feature_count + set->schema.target_count);
    double trees = 1 + (double)options->folds * options->repeats;

    return values * trees < DT_MIN_THREADED_WORK ? 1 : options->max_threads;
}

static DtFullTree grow_full_tree(const DtTraining *forest, bool *stopped_at_max_depth)
{
    DtThread *leader = dt_team_leader(forest->team);
    uint32_t count = forest->data->row_count;
    uint32_t *rows = dt_number_rows(DT_NEW(&leader->host, uint32_t, count), count);
    DtFullTree tree = {
        .rows = rows,
        .handicapped = dt_find_handicapped(&leader->host, &(DtPool){0}, forest->data, rows, count),
    };
    DtTreeSpec growth = {
        .forest = forest,
        .handicapped = tree.handicapped,
        .is_full_tree = true,
        .min_rows_for_rivals = count / DT_RIVAL_ROW_DIVISOR,
    };

    dt_grow(leader, &growth, (DtSample){.rows = rows, .row_count = count}, &tree.root);
    dt_team_finish(forest->team);
    *stopped_at_max_depth = growth.stopped_at_max_depth;
    return tree;
}

DtTrained dt_train(DtArena *arena, const DtTrainingSet *set, const DtOptions *options,
                   bool want_held_out)
{
    DtTrained trained = {0};
    DtHeldOutRow *held_out = NULL;
    DtChoice choice;

    report(options, DT_PHASE_PREPARING);

    DtData data = dt_data_prepare(&arena->host, set, options);
    DtTeam *team = dt_team_start(arena, threads_for(set, options));
    const DtHost *host = &dt_team_leader(team)->host;
    DtTraining *forest = dt_training_create(team, &data, options);

    report(options, DT_PHASE_GROWING);

    DtFullTree tree = grow_full_tree(forest, &trained.stopped_at_max_depth);
    DtRanking ranking = dt_rank_nodes(host, tree.root);

    tree.sequence = dt_pruning_sequence(host, &ranking);
    tree.sequence.fitting = dt_fitting_sizes(host, &set->schema, &ranking, tree.sequence);
    if (options->folds > 0) {
        report(options, DT_PHASE_VALIDATING);
        if (want_held_out)
            held_out = DT_NEW(host, DtHeldOutRow, (size_t)options->repeats * data.row_count);
        choice = dt_cross_validate(forest, &tree, set->folds, held_out);
    } else {
        choice = dt_choose_subtree(tree.sequence, options->pruning);
    }
    dt_team_stop(team);

    trained.held_out = held_out;
    trained.is_cut_short = choice.is_cut_short;
    trained.has_copies = choice.has_copies;
    trained.model = dt_assemble_model(&arena->host, &set->schema, options, data.target_scales,
                                      &ranking, tree.sequence, choice);
    trained.findings = dt_examine_features(&arena->host, &trained.model, &data);
    return trained;
}

bool dt_has_copies(DtArena *arena, const DtTrainingSet *set, const DtOptions *options)
{
    DtData data = dt_data_prepare(&arena->host, set, options);
    DtTeam *team = dt_team_start(arena, 1);
    uint64_t *hashes = dt_hash_rows(team, &data);

    dt_team_stop(team);

    DtFolds folds = dt_folds_create(&arena->host, &data, hashes, NULL, 2);

    dt_folds_deal(&arena->host, &folds, options->seed, 0);
    return folds.has_copies;
}
