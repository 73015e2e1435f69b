/*
 * The rows that a reading function returns, filled column by column. Between dt_result_begin and
 * dt_result_end, whatever is allocated lasts only until the row is complete.
 */
#pragma once

#include "fmgr.h"
#include "nodes/execnodes.h"

#include "pg/read/formatter.h"

#define DT_MAX_RESULT_COLUMNS 16

typedef struct DtResult {
    ReturnSetInfo *set;
    const DtFormatter *formatter;
    MemoryContext caller_memory;
    MemoryContext row_memory;
    int filled;
    Datum values[DT_MAX_RESULT_COLUMNS];
    bool nulls[DT_MAX_RESULT_COLUMNS];
} DtResult;

/* Leaves fn_extra alone. */
DtResult dt_result_begin(FunctionCallInfo fcinfo);
Datum dt_result_end(DtResult *result);

/* Columns that were not filled are NULL. */
void dt_end_row(DtResult *result);

void dt_put(DtResult *result, Datum value);
void dt_put_nulls(DtResult *result, int count);

/* NaN is NULL. */
void dt_put_figure(DtResult *result, double figure);

/* NULL is NULL. */
void dt_put_text(DtResult *result, const char *utf8);

void dt_put_figures(DtResult *result, const double *figures, uint32 count);

/* A node's number, which counts from 1. */
void dt_put_node(DtResult *result, int32 node);
