/* The first reading of a table in passes: its rows, levels, array lengths and identifiers. */
#include "postgres.h"

#include "utils/memutils.h"

#include "engine/support/limits.h"
#include "pg/memory.h"
#include "pg/passes/large_table.h"
#include "pg/progress.h"

static void scan_for_stats(DtColumnStats *stats, DtRunner *runner, const bool *wanted)
{
    const DtHost *host = stats->features.host;
    DtPackedScanSpec spec = dt_scan_spec_for_stats(runner->table->plan, wanted);
    DtPassReply reply = dt_runner_ask(runner, host, &spec, (DtBytes){"", 0});

    dt_column_stats_merge(stats, &spec, &reply);
    dt_reply_destroy(host, &reply);
}

/*
 * A part sees only the repeats among its own rows, so the sum is a lower bound. If even that shows
 * the numbers to be no identifier, no query is needed.
 */
static void count_repeats(DtColumnStats *stats, DtRunner *runner, const DtPlanColumn *column)
{
    const DtFeatureReader *features = &stats->features;
    bool count_matters = column->name_evidence == DT_NAME_ENDS_IN_ID
                             ? dt_features_are_id_numbers(features, column)
                             : dt_features_identifier(features, column) != NULL;

    if (count_matters && !column->is_unique) {
        DtValueCounts counts = dt_runner_count_values(runner, column);

        features->others[column->slot].distinct.repeats = counts.present - counts.distinct;
    }
}

/*
 * No part keeps very many texts, but the server can count them within work_mem. Returns whether the
 * column is a category after all, whose levels must then be read again.
 */
static bool count_texts(DtColumnStats *stats, DtRunner *runner, const DtPlanColumn *column)
{
    DtFeatureColumn *state = &stats->features.others[column->slot];

    if (!state->has_too_many_levels)
        return false;

    DtValueCounts counts = dt_runner_count_values(runner, column);

    state->present = counts.present;
    state->has_too_many_levels = counts.distinct > DT_MAX_LEVELS;
    if (!state->has_too_many_levels)
        state->levels[0]->dictionary =
            (DtDictionary){.count = (uint32)counts.distinct, .texts_forgotten = true};
    if (dt_features_identifier(&stats->features, column) != NULL)
        return false;
    state->levels[0]->dictionary = (DtDictionary){0};
    state->present = 0;
    return true;
}

static void sort_levels(const DtHost *host, DtLevels *levels)
{
    dt_release(host, (void *)dt_dictionary_sort(host, &levels->dictionary));
}

static void gather_stats(DtColumnStats *stats, const DtHost *host, DtRunner *runner)
{
    const DtPlan *plan = runner->table->plan;
    bool *wanted = palloc0(plan->column_count * sizeof(bool));
    bool any_wanted = false;

    dt_features_init(&stats->features, host, plan);
    dt_outcome_init(&stats->outcome, host, plan);
    scan_for_stats(stats, runner, NULL);
    for (int i = 0; i < plan->other_count && stats->rows > 0; i++) {
        const DtPlanColumn *column = plan->others[i];

        if (column->may_be_identifier && column->is_categorical)
            wanted[column->index] = count_texts(stats, runner, column);
        else if (column->may_be_identifier)
            count_repeats(stats, runner, column);
        any_wanted |= wanted[column->index];
    }
    if (any_wanted)
        scan_for_stats(stats, runner, wanted);

    for (int i = 0; i < plan->other_count; i++) {
        const DtFeatureColumn *state = &stats->features.others[i];

        if (state->levels == NULL ||
            dt_features_identifier(&stats->features, plan->others[i]) != NULL)
            continue;
        for (int element = 0; element < state->length; element++)
            sort_levels(host, state->levels[element]);
    }
    sort_levels(host, &stats->outcome.classes);
    sort_levels(host, &stats->outcome.folds);
}

DtAnalyzedTable *dt_analyze_table(const DtTable *table, FunctionCallInfo fcinfo)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "dtree passes", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    DtAnalyzedTable *analyzed = palloc(sizeof(DtAnalyzedTable));

    dt_progress_passes(table->id, 0);
    analyzed->context = context;
    analyzed->arena = dt_training_arena(context);
    analyzed->runner = dt_runner_start(table, fcinfo->flinfo->fn_oid);
    gather_stats(&analyzed->stats, &analyzed->arena->host, &analyzed->runner);
    MemoryContextSwitchTo(caller);
    return analyzed;
}

bool dt_values_fit_in_memory(const DtAnalyzedTable *table)
{
    const DtColumnStats *stats = &table->stats;
    double values = (double)stats->rows * (stats->features.width + stats->outcome.width);

    return values * sizeof(double) <= (double)dt_training_memory_left();
}
