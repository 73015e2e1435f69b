/* dtree_train_table(source, target, options): in memory if that works, and else in passes. */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/memutils.h"

#include "engine/support/limits.h"
#include "pg/memory.h"
#include "pg/passes/large_table.h"
#include "pg/progress.h"
#include "pg/train/fit.h"

/* A training in memory, which is given up if it passes dtree.max_memory. */
typedef struct Attempt {
    FunctionCallInfo fcinfo;
    DtRows *rows;
    DtUnpacked *next_row;
    Datum model;
} Attempt;

static void add_next_row(void *argument)
{
    Attempt *attempt = argument;

    (void)dt_rows_add(attempt->rows, attempt->next_row);
}

static bool add_while_room(void *argument, DtUnpacked *row)
{
    Attempt *attempt = argument;

    if (dt_rows_are_full(attempt->rows) || attempt->rows->values.rows == DT_MAX_ROWS_IN_MEMORY)
        return false;
    attempt->next_row = row;
    return dt_try_within_memory(add_next_row, attempt);
}

static void fit_rows(void *argument)
{
    Attempt *attempt = argument;

    attempt->model = dt_fit_to_datum(attempt->rows, attempt->fcinfo);
}

/*
 * How much memory the levels and trees need is not known beforehand, so the only test is to try.
 * The rows get a context of their own, since the caller's may outlive many trainings.
 */
static bool try_in_memory(const DtTable *table, FunctionCallInfo fcinfo, Datum *model)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "dtree rows", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Attempt attempt = {.fcinfo = fcinfo, .rows = dt_rows_new(context, table->plan)};
    bool is_read = dt_table_scan(table, add_while_room, &attempt);
    bool is_trained = is_read && dt_try_within_memory(fit_rows, &attempt);

    if (is_read && !is_trained)
        dt_progress_end();
    MemoryContextSwitchTo(caller);
    if (is_trained && !fcinfo->isnull)
        *model = datumCopy(attempt.model, false, -1);
    MemoryContextDelete(context);
    return is_trained;
}

PG_FUNCTION_INFO_V1(dtree_train_table);
Datum dtree_train_table(PG_FUNCTION_ARGS)
{
    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();

    DtTable table = dt_table_open(PG_GETARG_OID(0), dt_plan_arguments(fcinfo, 1));
    Datum model = 0;

    /* Citus moves all rows before it returns the first, so see first whether they can fit. */
    DtAnalyzedTable *analyzed =
        dt_table_is_distributed(&table) ? dt_analyze_table(&table, fcinfo) : NULL;
    bool may_fit = analyzed == NULL || dt_values_fit_in_memory(analyzed);

    if (!may_fit || !try_in_memory(&table, fcinfo, &model)) {
        if (analyzed == NULL)
            analyzed = dt_analyze_table(&table, fcinfo);
        model = dt_fit_in_passes(analyzed, fcinfo);
    }
    if (analyzed != NULL)
        MemoryContextDelete(analyzed->context);
    dt_table_close();
    return model;
}
