/* Training on a table in passes. */
#pragma once

#include "pg/passes/analyze.h"

/* A table whose rows have been counted. */
typedef struct DtCountedTable {
    MemoryContext context; /* holds all of it */
    DtArena *arena;
    DtRunner runner;
    DtCensus census;
} DtCountedTable;

/* `fcinfo` is the call of dtree_train_table. */
DtCountedTable *dt_count_table(const DtTable *table, FunctionCallInfo fcinfo);

/* Whether the values alone are within dtree.max_memory. */
bool dt_counted_table_may_fit(const DtCountedTable *table);

/* As dt_fit_to_datum. */
Datum dt_fit_in_passes(DtCountedTable *table, FunctionCallInfo fcinfo);
