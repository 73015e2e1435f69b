/* Training on a table in passes: first its column statistics are gathered, then the trees grow. */
#pragma once

#include "pg/passes/column_stats.h"
#include "pg/passes/runner.h"

typedef struct DtAnalyzedTable {
    MemoryContext context; /* holds all of it */
    DtArena *arena;
    DtRunner runner;
    DtColumnStats stats; /* with levels, classes and folds in byte order */
} DtAnalyzedTable;

/* In analyze.c. `fcinfo` is the call of dtree_train_table. */
DtAnalyzedTable *dt_analyze_table(const DtTable *table, FunctionCallInfo fcinfo);

/* Whether the values alone are within dtree.max_memory. */
bool dt_values_fit_in_memory(const DtAnalyzedTable *table);

/* In fit_in_passes.c. Returns a dtree, or NULL when no row has a target. */
Datum dt_fit_in_passes(DtAnalyzedTable *table, FunctionCallInfo fcinfo);
