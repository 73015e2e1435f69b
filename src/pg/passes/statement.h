/* The text and the plans of the queries that passes run. All allocate in the current context. */
#pragma once

#include "pg/passes/runner.h"
#include "pg/rows/query.h"

/* Calls one of the extension's functions on each row of the table. */
DtQuery dt_pass_statement(const DtRunner *runner, const char *function,
                          const DtPackedScanSpec *spec, DtBytes request);

/* Counts a column's values, and the distinct ones, in the rows that are trained on. */
DtQuery dt_count_statement(const DtRunner *runner, const DtPlanColumn *column);
