#include "postgres.h"

#include "engine/support/limits.h"
#include "pg/passes/analyze.h"

static void count_columns(DtCensus *census, DtRunner *runner, const bool *wanted)
{
    const DtHost *host = census->features.host;
    DtRecipe recipe = dt_recipe_for_census(runner->table->plan, wanted);
    DtPassReply reply = dt_runner_ask(runner, host, &recipe, (DtBytes){"", 0});

    dt_census_merge(census, &recipe, &reply);
    dt_reply_destroy(host, &reply);
}

/*
 * A part sees only the repeats among its own rows, so the sum is a lower bound. If even that shows
 * the numbers to be no identifier, no query is needed.
 */
static void count_repeats(DtCensus *census, DtRunner *runner, const DtPlanColumn *column)
{
    const DtFeatureReader *features = &census->features;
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
static bool count_texts(DtCensus *census, DtRunner *runner, const DtPlanColumn *column)
{
    DtFeatureColumn *state = &census->features.others[column->slot];

    if (!state->has_too_many_levels)
        return false;

    DtValueCounts counts = dt_runner_count_values(runner, column);

    state->present = counts.present;
    state->has_too_many_levels = counts.distinct > DT_MAX_LEVELS;
    if (!state->has_too_many_levels)
        state->levels[0]->dictionary =
            (DtDictionary){.count = (uint32)counts.distinct, .texts_forgotten = true};
    if (dt_features_identifier(&census->features, column) != NULL)
        return false;
    state->levels[0]->dictionary = (DtDictionary){0};
    state->present = 0;
    return true;
}

static void sort_levels(const DtHost *host, DtLevels *levels)
{
    dt_release(host, (void *)dt_dictionary_sort(host, &levels->dictionary));
}

void dt_take_census(DtCensus *census, const DtHost *host, DtRunner *runner)
{
    const DtPlan *plan = runner->table->plan;
    bool *wanted = palloc0(plan->column_count * sizeof(bool));
    bool any_wanted = false;

    dt_features_init(&census->features, host, plan);
    dt_outcome_init(&census->outcome, host, plan);
    count_columns(census, runner, NULL);
    for (int i = 0; i < plan->other_count && census->rows > 0; i++) {
        const DtPlanColumn *column = plan->others[i];

        if (column->may_be_identifier && column->is_categorical)
            wanted[column->index] = count_texts(census, runner, column);
        else if (column->may_be_identifier)
            count_repeats(census, runner, column);
        any_wanted |= wanted[column->index];
    }
    if (any_wanted)
        count_columns(census, runner, wanted);

    for (int i = 0; i < plan->other_count; i++) {
        const DtFeatureColumn *state = &census->features.others[i];

        if (state->levels == NULL ||
            dt_features_identifier(&census->features, plan->others[i]) != NULL)
            continue;
        for (int element = 0; element < state->length; element++)
            sort_levels(host, state->levels[element]);
    }
    sort_levels(host, &census->outcome.classes);
    sort_levels(host, &census->outcome.folds);
}
