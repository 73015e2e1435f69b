#include "postgres.h"

#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/memory.h"
#include "pg/model_datum.h"
#include "pg/passes/large_table.h"
#include "pg/passes/source.h"
#include "pg/train/fit.h"
#include "pg/progress.h"

DtCountedTable *dt_count_table(const DtTable *table, FunctionCallInfo fcinfo)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "dtree passes", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    DtCountedTable *counted = palloc(sizeof(DtCountedTable));

    dt_progress_passes(table->id, 0);
    counted->context = context;
    counted->arena = dt_training_arena(context);
    counted->runner = dt_runner_start(table, fcinfo->flinfo->fn_oid);
    dt_take_census(&counted->census, &counted->arena->host, &counted->runner);
    MemoryContextSwitchTo(caller);
    return counted;
}

bool dt_counted_table_may_fit(const DtCountedTable *table)
{
    const DtCensus *census = &table->census;
    double values = (double)census->rows * (census->features.width + census->outcome.width);

    return values * sizeof(double) <= (double)dt_training_memory_left();
}

static void train(DtCountedTable *table, DtNotices *notices, DtFit *fit)
{
    const DtCensus *census = &table->census;
    const DtPlan *plan = census->outcome.plan;

    dt_progress_reading(table->runner.table->id, census->rows + census->outcome.rows_skipped +
                                                     census->outcome.weightless_rows);
    dt_prepare_fit(&census->features, &census->outcome, census->rows, notices, fit);
    dt_check_options_for_passes(&fit->arena->host, &fit->options, census->rows);
    dt_notice_passes(notices, get_rel_name(table->runner.table->id),
                     table->runner.places != DT_NO_PLACES);

    DtTableSource source = dt_table_source(&table->runner, &fit->schema, &census->outcome);
    DtRemoteSet set = {
        .schema = fit->schema,
        .rows = census->rows,
        .has_weights = plan->weight != NULL,
        .has_folds = plan->fold != NULL,
        .source = &source.source,
    };

    fit->trained = dt_train_in_passes(fit->arena, dt_training_arena(table->context), &set,
                                      &fit->options, dt_allowance(dt_training_memory_left()));
    dt_table_source_close(&source);
    dt_notice_model(notices, &census->features, &fit->options, &fit->trained);
}

Datum dt_fit_in_passes(DtCountedTable *table, FunctionCallInfo fcinfo)
{
    MemoryContext caller = MemoryContextSwitchTo(table->context);
    DtFit fit = {.arena = table->arena};
    bool has_rows = dt_has_rows_to_fit(&table->census.outcome, table->census.rows);

    if (has_rows)
        train(table, dt_notices_for(fcinfo), &fit);
    dt_progress_end();
    MemoryContextSwitchTo(caller);
    fcinfo->isnull = !has_rows;
    return has_rows ? dt_model_to_datum(&fit.trained.model) : (Datum)0;
}
