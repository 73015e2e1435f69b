/*
 * Running a pass over a table. It is a query, which parallel query and Citus take to the rows:
 *
 *     SELECT dtree_pass(dtree_pass_row($spec, $request, ctid, columns...)) FROM source
 *
 * Where this process would run all of it anyway, the rows are scanned without the two functions.
 */
#pragma once

#include "engine/passes/coordinator/passes.h"
#include "pg/passes/scan_spec.h"
#include "pg/rows/table.h"

/* Of dtree_pass_row. More columns than its arguments have room for are passed as one row. */
#define DT_FIRST_COLUMN_ARGUMENT 3
#define DT_MAX_COLUMN_ARGUMENTS (FUNC_MAX_ARGS - DT_FIRST_COLUMN_ARGUMENT)

/* A row's place tells it from identical rows, so that they can fall in different random folds. */
typedef enum DtPlaces {
    DT_NO_PLACES,
    DT_PLACES_BY_CTID,
    DT_PLACES_BY_ORDER
} DtPlaces;

typedef struct DtRunner {
    const DtTable *table;
    Oid function; /* one of the extension's, which gives its schema and owner */
    DtPlaces places;
    bool is_distributed;
    bool is_parallel;
    int64 passes;
} DtRunner;

/* Whether another extension's scan, such as that of Citus, stands between the table and a query. */
bool dt_table_is_distributed(const DtTable *table);

DtRunner dt_runner_start(const DtTable *table, Oid function);

/* `request` is empty for column statistics. The reply is allocated from `host`. */
DtPassReply dt_runner_ask(DtRunner *runner, const DtHost *host, const DtPackedScanSpec *spec,
                          DtBytes request);

/* As in DtRowSource. `width` is that of a row. */
void dt_runner_fetch(DtRunner *runner, const DtPackedScanSpec *spec, DtBytes request, size_t width,
                     DtRowReceiver receive, void *argument);

typedef struct DtValueCounts {
    int64 present;
    int64 distinct;
} DtValueCounts;

/* Among the rows that are trained on. */
DtValueCounts dt_runner_count_values(DtRunner *runner, const DtPlanColumn *column);
