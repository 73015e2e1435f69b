/* What the reading functions share. */
#pragma once

#include "fmgr.h"
#include "nodes/execnodes.h"

#include "render/text/writer.h"

/* PostgreSQL's own formatting and quoting, for the renderers. In the current memory context. */
const DtFormatter *dt_pg_formatter(void);

/* A text value in the server's encoding. */
Datum dt_text_datum(const char *utf8);

/* Fails unless the model has this task. `what` is the function or option that needs it. */
void dt_require_task(const DtModel *model, DtTask task, const char *what, const char *alternative);

#define DT_MAX_RESULT_COLUMNS 16

/*
 * The rows that a function returns, filled column by column. Between dt_result_begin and
 * dt_result_end, whatever is allocated lasts only until the row is complete.
 */
typedef struct DtResult {
    ReturnSetInfo *set;
    const DtFormatter *formatter;
    MemoryContext caller_memory;
    MemoryContext row_memory;
    int filled;
    Datum values[DT_MAX_RESULT_COLUMNS];
    bool nulls[DT_MAX_RESULT_COLUMNS];
} DtResult;

/* Does not use fn_extra, which dtree_explain needs for its row. */
DtResult dt_result_begin(FunctionCallInfo fcinfo);
Datum dt_result_end(DtResult *result);

/* Columns that were not filled are NULL. */
void dt_end_row(DtResult *result);

void dt_put(DtResult *result, Datum value);
void dt_put_nulls(DtResult *result, int count);
void dt_put_figure(DtResult *result, double figure);  /* NaN gives NULL */
void dt_put_text(DtResult *result, const char *utf8); /* a null pointer gives NULL */
void dt_put_figures(DtResult *result, const double *figures, uint32 count);
void dt_put_node(DtResult *result, int32 node); /* gives its number, which counts from 1 */
