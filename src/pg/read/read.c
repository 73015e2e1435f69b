#include "postgres.h"

#include <math.h>

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/read/read.h"
#include "pg/score/score.h"

void dt_require_task(const DtModel *model, DtTask task, const char *what, const char *alternative)
{
    if (model->summary.task != task)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s cannot be used with a %s model", what,
                       task == DT_REGRESSION ? "classification" : "regression"),
                errhint("Use %s.", alternative));
}

DtResult dt_result_begin(FunctionCallInfo fcinfo)
{
    /* The caller's tuple descriptor, unlike the catalog's, also works for SETOF text. */
    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);

    DtResult result = {.set = (ReturnSetInfo *)fcinfo->resultinfo, .formatter = dt_pg_formatter()};

    Assert(result.set->setDesc->natts <= DT_MAX_RESULT_COLUMNS);
    result.row_memory =
        AllocSetContextCreate(CurrentMemoryContext, "dtree result row", ALLOCSET_DEFAULT_SIZES);
    result.caller_memory = MemoryContextSwitchTo(result.row_memory);
    return result;
}

Datum dt_result_end(DtResult *result)
{
    MemoryContextSwitchTo(result->caller_memory);
    MemoryContextDelete(result->row_memory);
    return (Datum)0;
}

void dt_end_row(DtResult *result)
{
    DT_ASSERT(result->filled <= result->set->setDesc->natts);
    dt_put_nulls(result, result->set->setDesc->natts - result->filled);
    tuplestore_putvalues(result->set->setResult, result->set->setDesc, result->values,
                         result->nulls);
    result->filled = 0;
    MemoryContextReset(result->row_memory);
    CHECK_FOR_INTERRUPTS();
}

void dt_put(DtResult *result, Datum value)
{
    result->values[result->filled] = value;
    result->nulls[result->filled++] = false;
}

void dt_put_nulls(DtResult *result, int count)
{
    for (int i = 0; i < count; i++)
        result->nulls[result->filled++] = true;
}

void dt_put_figure(DtResult *result, double figure)
{
    if (isnan(figure))
        dt_put_nulls(result, 1);
    else
        dt_put(result, Float8GetDatum(figure));
}

void dt_put_text(DtResult *result, const char *utf8)
{
    if (utf8 == NULL)
        dt_put_nulls(result, 1);
    else
        dt_put(result, dt_text_datum(utf8));
}

void dt_put_figures(DtResult *result, const double *figures, uint32 count)
{
    dt_put(result, dt_float8_array(figures, count));
}

void dt_put_node(DtResult *result, int32 node)
{
    dt_put(result, Int32GetDatum(node + 1));
}
