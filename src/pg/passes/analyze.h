/* The first reading of a table in passes: its rows, levels and array lengths, and its identifiers.
 */
#pragma once

#include "pg/passes/column_stats.h"
#include "pg/passes/runner.h"

/* Allocates from `host`. Levels, classes and folds end up in byte order. */
void dt_take_census(DtCensus *census, const DtHost *host, DtRunner *runner);
