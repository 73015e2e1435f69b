/*
 * Running a pass over a table. It is a query, which parallel query and Citus take to the rows:
 *
 *     SELECT dtree_pass(dtree_pass_row($recipe, $inquiry, ctid, columns...)) FROM source
 *
 * Where this process would run all of it anyway, the rows are scanned without the two functions.
 */
#pragma once

#include "engine/passes/coordinator/passes.h"
#include "pg/passes/scan_spec.h"
#include "pg/rows/table.h"

/* What tells identical rows apart, so that they can fall in different random folds. */
typedef enum DtPlaces {
    DT_NO_PLACES,
    DT_PLACES_BY_CTID,
    DT_PLACES_BY_ORDER
} DtPlaces;

typedef struct DtRunner {
    const DtTable *table;
    Oid function; /* any of the extension's */
    DtPlaces places;
    bool is_distributed;
    bool is_parallel;
    int64 passes;
} DtRunner;

/* Whether another extension's scan, such as that of Citus, stands between the table and a query. */
bool dt_table_is_distributed(const DtTable *table);

DtRunner dt_runner_start(const DtTable *table, Oid function);

/* `inquiry` is empty for a census. The reply is allocated from `host`. */
DtPassReply dt_runner_ask(DtRunner *runner, const DtHost *host, const DtRecipe *recipe,
                          DtBytes inquiry);

/* As in DtRowSource. `width` is that of a row. */
void dt_runner_fetch(DtRunner *runner, const DtRecipe *recipe, DtBytes inquiry, size_t width,
                     DtRowReceiver receive, void *argument);

typedef struct DtValueCounts {
    int64 present;
    int64 distinct;
} DtValueCounts;

/* Among the rows that are trained on. */
DtValueCounts dt_runner_count_values(DtRunner *runner, const DtPlanColumn *column);
