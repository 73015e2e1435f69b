#include "postgres.h"

#include "executor/executor.h"
#include "parser/analyze.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "pg/rows/query.h"

typedef struct Receiver {
    DestReceiver methods;
    DtSlotCallback callback;
    void *argument;
} Receiver;

/* A position in the query would be shown as one in the user's statement. */
static void drop_error_position(void *unused)
{
    (void)errposition(0);
}

/*
 * The lock keeps other backends from altering the table, but not this one: a function in a policy
 * or view may do that while any query of the table is planned, or as one ends.
 */
static void check_columns(const DtTable *table)
{
    for (int i = 0; i < table->plan->needed_count; i++) {
        const DtPlanColumn *column = table->plan->needed[i];

        if (get_atttype(table->id, get_attnum(table->id, column->server_name)) != column->type_id)
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("relation %s has changed", table->name),
                    errdetail("Column \"%s\" was altered during training.", column->server_name));
    }
}

DtQuery dt_query_parse(const DtTable *table, const char *sql, ParamListInfo parameters)
{
    RawStmt *statement = linitial_node(RawStmt, pg_parse_query(sql));
    ErrorContextCallback context = {error_context_stack, drop_error_position, NULL};
    int count = parameters != NULL ? parameters->numParams : 0;
    Oid *types = palloc(count * sizeof(Oid));
    DtQuery query = {.table = table, .sql = sql, .parameters = parameters};

    for (int i = 0; i < count; i++)
        types[i] = parameters->params[i].ptype;
    error_context_stack = &context;
    query.tree = parse_analyze_fixedparams(statement, sql, types, count, NULL);
    error_context_stack = context.previous;

    /* The lock keeps the table from being renamed, but not its schema. */
    if (linitial_node(RangeTblEntry, query.tree->rtable)->relid != table->id)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("relation %s has changed", table->name));
    check_columns(table);
    return query;
}

void dt_query_plan(DtQuery *query)
{
    query->plan = pg_plan_query(linitial_node(Query, pg_rewrite_query(query->tree)), query->sql,
                                CURSOR_OPT_PARALLEL_OK, query->parameters);
    check_columns(query->table);
}

static bool receive_slot(TupleTableSlot *slot, DestReceiver *methods)
{
    const Receiver *receiver = (Receiver *)methods;

    slot_getallattrs(slot);
    return receiver->callback(receiver->argument, slot);
}

static void start_receiving(DestReceiver *receiver, int operation, TupleDesc row)
{
}

static void stop_receiving(DestReceiver *receiver)
{
}

void dt_query_start(DtQuery *query, DtSlotCallback callback, void *argument)
{
    Receiver *receiver = palloc(sizeof(Receiver));

    *receiver =
        (Receiver){{receive_slot, start_receiving, stop_receiving, stop_receiving, DestNone},
                   callback,
                   argument};
    query->running = CreateQueryDesc(query->plan, query->sql, GetActiveSnapshot(), InvalidSnapshot,
                                     &receiver->methods, query->parameters, NULL, 0);
    ExecutorStart(query->running, 0);
}

void dt_query_execute(DtQuery *query)
{
#if PG_VERSION_NUM >= 180000
    ExecutorRun(query->running, ForwardScanDirection, 0);
#else
    ExecutorRun(query->running, ForwardScanDirection, 0, true);
#endif
}

void dt_query_end(DtQuery *query)
{
    ExecutorFinish(query->running);
    ExecutorEnd(query->running);
    FreeQueryDesc(query->running);
}

void dt_query_run(DtQuery *query, DtSlotCallback callback, void *argument)
{
    dt_query_start(query, callback, argument);
    dt_query_execute(query);
    dt_query_end(query);
}
