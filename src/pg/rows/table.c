/*
 * Every scan starts as a query, so the server checks privileges and applies policies, views and
 * other extensions' hooks. When the plan turns out to be nothing but unfiltered scans of heap
 * tables, their tuples are read here instead, several times faster than through the executor.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relation.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/progress.h"
#include "pg/rows/query.h"
#include "pg/rows/table.h"

#define CACHE_LINE_BYTES 64
#define PREFETCH_DISTANCE 1024

typedef struct TableRead {
    const DtTable *table;
    const DtPlanColumn **columns; /* as the query returns them */
    int column_count;
    DtUnpacked row;
    MemoryContext row_context;
    DtRowCallback callback;
    void *argument;
    int64 rows_read;
    bool stopped;
} TableRead;

/* A table whose tuples can be read directly. */
typedef struct Heap {
    Relation relation;
    DtUnpacker *unpacker;
} Heap;

static DtTable describe_table(Oid id, DtPlanArguments arguments)
{
    Relation relation = try_relation_open(id, AccessShareLock);

    if (relation == NULL)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", id));

    char kind = relation->rd_rel->relkind;

    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_VIEW &&
        kind != RELKIND_MATVIEW && kind != RELKIND_FOREIGN_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a table or view", RelationGetRelationName(relation)));

    DtTable table = {
        .id = id,
        .name = quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
                                           RelationGetRelationName(relation)),
        .plan = dt_plan_for_row(RelationGetDescr(relation), id, arguments),
    };

    relation_close(relation, NoLock);
    return table;
}

static const char *select_columns(const DtTable *table)
{
    const DtPlan *plan = table->plan;
    StringInfoData sql;

    initStringInfo(&sql);
    for (int i = 0; i < plan->needed_count; i++)
        appendStringInfo(&sql, "%s %s", i == 0 ? "SELECT" : ",",
                         quote_identifier(plan->needed[i]->server_name));
    appendStringInfo(&sql, " FROM %s", table->name);
    return sql.data;
}

/* Planning a query locks all that it reads: partitions, children, and the tables behind a view. */
static void lock_underlying_tables(const DtTable *table)
{
    MemoryContext caller = MemoryContextSwitchTo(
        AllocSetContextCreate(CurrentMemoryContext, "dtree locking", ALLOCSET_DEFAULT_SIZES));
    DtQuery query = dt_query_parse(table, select_columns(table), NULL);

    dt_query_plan(&query);
    MemoryContextDelete(MemoryContextSwitchTo(caller));
}

/*
 * Takes a new snapshot once the locks are held. Under the statement's older one, a table that was
 * rewritten, or truncated and refilled, during the wait for them would look empty.
 */
DtTable dt_table_open(Oid id, DtPlanArguments arguments)
{
    DtTable table = describe_table(id, arguments);

    lock_underlying_tables(&table);
    PushActiveSnapshot(GetTransactionSnapshot());
    return table;
}

void dt_table_close(void)
{
    PopActiveSnapshot();
}

/* Called in the row's context, with the row unpacked. */
static inline bool deliver_row(TableRead *scan)
{
    scan->stopped = !scan->callback(scan->argument, &scan->row);
    if (!scan->row_context->isReset)
        MemoryContextReset(scan->row_context);
    if (++scan->rows_read % DT_PROGRESS_ROWS == 0)
        dt_progress_reading(scan->table->id, scan->rows_read);
    return !scan->stopped;
}

static bool deliver_slot(void *argument, TupleTableSlot *slot)
{
    TableRead *scan = argument;
    MemoryContext caller = MemoryContextSwitchTo(scan->row_context);

    for (int i = 0; i < scan->column_count; i++)
        dt_unpack_datum(scan->columns[i], slot->tts_values[i], slot->tts_isnull[i], &scan->row);

    bool go_on = deliver_row(scan);

    MemoryContextSwitchTo(caller);
    return go_on;
}

/* A column that was altered during planning is left to the executor, which reports it. */
static bool is_stored(const Var *value, TupleDesc row)
{
    return value->varattno > 0 && value->varattno <= row->natts &&
           TupleDescAttr(row, value->varattno - 1)->atttypid == value->vartype;
}

/* NULL unless the node returns columns of every visible tuple of a heap table, as they are. */
static Heap *as_heap(const TableRead *scan, const PlanState *node)
{
    if (!IsA(node, SeqScanState) || node->plan->qual != NIL ||
        list_length(node->plan->targetlist) != scan->column_count)
        return NULL;

    Relation relation = ((const ScanState *)node)->ss_currentRelation;
    TupleDesc row = ((const ScanState *)node)->ss_ScanTupleSlot->tts_tupleDescriptor;
    const DtPlanColumn **columns = palloc0(row->natts * sizeof(DtPlanColumn *));

    if (relation->rd_tableam != GetHeapamTableAmRoutine())
        return NULL;
    for (int i = 0; i < scan->column_count; i++) {
        const Var *value = (Var *)list_nth_node(TargetEntry, node->plan->targetlist, i)->expr;

        if (!IsA(value, Var) || !is_stored(value, row) || columns[value->varattno - 1] != NULL)
            return NULL;
        columns[value->varattno - 1] = scan->columns[i];
    }

    Heap *heap = palloc(sizeof(Heap));

    *heap = (Heap){relation, dt_unpacker_new(row, columns)};
    return heap;
}

/* The tables that make up the whole result, or NIL if the executor is needed. */
static List *find_heaps(const TableRead *scan, PlanState *top)
{
    bool is_append = IsA(top, AppendState);
    PlanState **nodes = is_append ? ((AppendState *)top)->appendplans : &top;
    int count = is_append ? ((AppendState *)top)->as_nplans : 1;
    List *heaps = NIL;

    for (int i = 0; i < count; i++) {
        Heap *heap = as_heap(scan, nodes[i]);

        if (heap == NULL)
            return NIL;
        heaps = lappend(heaps, heap);
    }
    return heaps;
}

/* Tuples lie in falling order on their page, which the CPU's own prefetching follows badly. */
static inline void prefetch_following(HeapTuple tuple)
{
    const char *ahead = (const char *)tuple->t_data - PREFETCH_DISTANCE;

    for (uint32 i = 0; i < Min(tuple->t_len, PREFETCH_DISTANCE); i += CACHE_LINE_BYTES)
        __builtin_prefetch(ahead - i);
}

static void scan_heap(TableRead *scan, const Heap *heap, Snapshot snapshot)
{
    TableScanDesc tuples = table_beginscan(heap->relation, snapshot, 0, NULL);
    MemoryContext caller = CurrentMemoryContext;
    HeapTuple tuple;

    while (!scan->stopped && (tuple = heap_getnext(tuples, ForwardScanDirection)) != NULL) {
        CHECK_FOR_INTERRUPTS();
        prefetch_following(tuple);
        MemoryContextSwitchTo(scan->row_context);
        dt_unpack_tuple(heap->unpacker, tuple, &scan->row);
        (void)deliver_row(scan);
        MemoryContextSwitchTo(caller);
    }
    table_endscan(tuples);
}

static void run_query(TableRead *scan, DtQuery *query)
{
    List *heaps = find_heaps(scan, query->running->planstate);
    ListCell *each;

    foreach (each, heaps)
        scan_heap(scan, lfirst(each), query->running->snapshot);
    if (heaps == NIL)
        dt_query_execute(query);
}

bool dt_table_scan(const DtTable *table, DtRowCallback callback, void *argument)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "dtree scan", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    TableRead scan = {
        .table = table,
        .columns = table->plan->needed,
        .column_count = table->plan->needed_count,
        .row = dt_unpacked_new(table->plan),
        .row_context = AllocSetContextCreate(context, "dtree row", ALLOCSET_DEFAULT_SIZES),
        .callback = callback,
        .argument = argument,
    };
    DtQuery query = dt_query_parse(table, select_columns(table), NULL);

    dt_progress_reading(table->id, 0);
    dt_query_plan(&query);
    dt_query_start(&query, deliver_slot, &scan);
    run_query(&scan, &query);
    dt_query_end(&query);
    dt_progress_reading(table->id, scan.rows_read);

    MemoryContextSwitchTo(caller);
    MemoryContextDelete(context);
    return !scan.stopped;
}
