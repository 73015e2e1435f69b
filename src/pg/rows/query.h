/*
 * A query of one table, run with the user's privileges and the active snapshot. It fails unless the
 * columns that the table's plan reads still have their types.
 */
#pragma once

#include "executor/execdesc.h"

#include "pg/rows/table.h"

/* Gets each row with all its values at hand. Returns false to stop the query. */
typedef bool (*DtSlotCallback)(void *argument, TupleTableSlot *slot);

typedef struct DtQuery {
    const DtTable *table;
    const char *sql;
    ParamListInfo parameters; /* or NULL */
    Query *tree;
    PlannedStmt *plan;
    QueryDesc *running;
} DtQuery;

/* All allocate in the current context. `sql` must select from `table->name` first. */
DtQuery dt_query_parse(const DtTable *table, const char *sql, ParamListInfo parameters);
void dt_query_plan(DtQuery *query);

void dt_query_run(DtQuery *query, DtSlotCallback callback, void *argument);

/* The three steps of dt_query_run, for a caller that needs to act between them. */
void dt_query_start(DtQuery *query, DtSlotCallback callback, void *argument);
void dt_query_execute(DtQuery *query);
void dt_query_end(DtQuery *query);
