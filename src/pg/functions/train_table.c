/* dtree_train_table(source, target, options): in memory if that works, and else in passes. */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/memutils.h"

#include "engine/support/limits.h"
#include "pg/memory.h"
#include "pg/passes/large_table.h"
#include "pg/train/fit.h"
#include "pg/progress.h"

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
 * What the levels and the trees will take is not known beforehand, so this tries. The model is in
 * the current context.
 */
static bool try_in_memory(const DtTable *table, FunctionCallInfo fcinfo, Datum *model)
{
    Attempt attempt = {.fcinfo = fcinfo, .rows = dt_rows_new(CurrentMemoryContext, table->plan)};

    if (!dt_table_scan(table, add_while_room, &attempt))
        return false;
    if (!dt_try_within_memory(fit_rows, &attempt)) {
        dt_progress_end();
        return false;
    }
    *model = attempt.model;
    return true;
}

/* The caller's context may outlive many trainings, and the rows must not. */
static bool try_in_own_context(const DtTable *table, FunctionCallInfo fcinfo, Datum *model)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "dtree rows", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    bool is_trained = try_in_memory(table, fcinfo, model);

    MemoryContextSwitchTo(caller);
    if (is_trained && !fcinfo->isnull)
        *model = datumCopy(*model, false, -1);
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

    /* Citus sends all rows before it returns the first, so there they are counted before a try. */
    DtCountedTable *counted =
        dt_table_is_distributed(&table) ? dt_count_table(&table, fcinfo) : NULL;
    bool may_fit = counted == NULL || dt_counted_table_may_fit(counted);

    if (!may_fit || !try_in_own_context(&table, fcinfo, &model)) {
        if (counted == NULL)
            counted = dt_count_table(&table, fcinfo);
        model = dt_fit_in_passes(counted, fcinfo);
    }
    if (counted != NULL)
        MemoryContextDelete(counted->context);
    dt_table_close();
    return model;
}
