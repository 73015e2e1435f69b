/* Shows the messages that real trainings send in their passes, so that they can serve as seeds. */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/planner.h"
#include "utils/builtins.h"

static Oid recorder;

static PlannedStmt *plan_and_record(Query *query, const char *sql, int options,
                                    ParamListInfo parameters)
{
    PlannedStmt *plan = standard_planner(query, sql, options, parameters);

    if (parameters == NULL || sql == NULL || strstr(sql, "dtree_pass_row") == NULL)
        return plan;
    OidFunctionCall3(recorder, CStringGetTextDatum(sql), parameters->params[0].value,
                     parameters->params[1].value);

    /* A single-user backend has no workers, and without them dtree would not run passes as SQL. */
    plan->parallelModeNeeded = true;
    return plan;
}

/* capture(recorder regproc): calls recorder(query, spec, request) for each pass. 0 stops it. */
PG_FUNCTION_INFO_V1(capture);
Datum capture(PG_FUNCTION_ARGS)
{
    recorder = PG_GETARG_OID(0);
    planner_hook = OidIsValid(recorder) ? plan_and_record : NULL;
    PG_RETURN_VOID();
}
