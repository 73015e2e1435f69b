#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "pg/memory.h"
#include "pg/passes/column_stats.h"
#include "pg/passes/statement.h"
#include "pg/pg_host.h"
#include "pg/progress.h"

typedef struct Fetching {
    DtPassReader *reader; /* in a scan here */
    double *row;
    size_t row_bytes;
    DtRowReceiver receive;
    void *argument;
} Fetching;

typedef struct PackedReply {
    MemoryContext context;
    bytea *bytes;
} PackedReply;

bool dt_table_is_distributed(const DtTable *table)
{
    DtQuery query =
        dt_query_parse(table, psprintf("SELECT pg_catalog.count(*) FROM %s", table->name), NULL);

    dt_query_plan(&query);

    const Plan *top = query.plan->planTree;

    return IsA(top, CustomScan) || (outerPlan(top) != NULL && IsA(outerPlan(top), CustomScan));
}

/* Privileges on single columns do not cover ctid. */
static bool has_ctids(Oid table)
{
    List *tables = find_all_inheritors(table, AccessShareLock, NULL);
    bool all_have = pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
    ListCell *each;

    foreach (each, tables) {
        HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(lfirst_oid(each)));

        if (!HeapTupleIsValid(tuple))
            elog(ERROR, "cache lookup failed for relation %u", lfirst_oid(each));

        const FormData_pg_class *form = (Form_pg_class)GETSTRUCT(tuple);

        all_have &= form->relkind == RELKIND_PARTITIONED_TABLE || form->relam == HEAP_TABLE_AM_OID;
        ReleaseSysCache(tuple);
    }
    return all_have;
}

DtRunner dt_runner_start(const DtTable *table, Oid function)
{
    DtRunner runner = {
        .table = table, .function = function, .is_distributed = dt_table_is_distributed(table)};
    DtPackedScanSpec spec = dt_scan_spec_for_stats(table->plan, NULL);

    if (table->plan->fold == NULL && table->plan->stated.engine.folds != 0)
        runner.places = has_ctids(table->id) ? DT_PLACES_BY_CTID : DT_PLACES_BY_ORDER;

    DtQuery query = dt_pass_statement(&runner, "dtree_pass", &spec, (DtBytes){"", 0});

    runner.is_parallel = query.plan->parallelModeNeeded;
    if (runner.places == DT_PLACES_BY_CTID && !runner.is_parallel && !runner.is_distributed)
        runner.places = DT_PLACES_BY_ORDER;
    return runner;
}

static MemoryContext begin_pass(void)
{
    return MemoryContextSwitchTo(
        AllocSetContextCreate(CurrentMemoryContext, "dtree pass", ALLOCSET_DEFAULT_SIZES));
}

static void end_pass(DtRunner *runner, MemoryContext caller)
{
    MemoryContextDelete(MemoryContextSwitchTo(caller));
    dt_progress_passes(runner->table->id, ++runner->passes);
}

static DtPassReader *start_reader(const DtPackedScanSpec *spec, DtBytes request)
{
    Oid *types = palloc(spec->column_count * sizeof(Oid));

    for (int i = 0; i < spec->column_count; i++)
        types[i] = spec->columns[i]->type_id;
    return dt_reader_start(&dt_training_arena(CurrentMemoryContext)->host,
                           dt_scan_spec_unpack(spec->bytes, types, spec->column_count), request);
}

/* Turns off parallel and synchronized scans, so that every pass gets the rows in the same order. */
static void scan_here(const DtRunner *runner, const DtPassReader *reader, DtRowCallback callback,
                      void *argument)
{
    DtTable table = {runner->table->id, runner->table->name, reader->spec.plan};
    int level = NewGUCNestLevel();

    (void)set_config_option("synchronize_seqscans", "off", PGC_USERSET, PGC_S_SESSION,
                            GUC_ACTION_SAVE, true, 0, false);
    (void)set_config_option("max_parallel_workers_per_gather", "0", PGC_USERSET, PGC_S_SESSION,
                            GUC_ACTION_SAVE, true, 0, false);
    (void)dt_table_scan(&table, callback, argument);
    AtEOXact_GUC(true, level);
}

static bool add_row(void *reader, DtUnpacked *row)
{
    if (dt_reader_read(reader, row))
        dt_add_row_to_pass(reader, DT_NEXT_PLACE);
    return true;
}

static bytea *ask_here(const DtRunner *runner, const DtPackedScanSpec *spec, DtBytes request)
{
    DtPassReader *reader = start_reader(spec, request);

    scan_here(runner, reader, add_row, reader);

    DtPassReply reply =
        reader->pass != NULL ? dt_pass_close(reader->pass) : dt_column_stats_reply(reader);
    size_t size = VARHDRSZ + dt_reply_pack(&reply, NULL);
    bytea *packed = palloc(size);

    SET_VARSIZE(packed, size);
    (void)dt_reply_pack(&reply, VARDATA(packed));
    dt_reply_destroy(reader->host, &reply);
    return packed;
}

static bool keep_reply(void *argument, TupleTableSlot *slot)
{
    PackedReply *reply = argument;
    MemoryContext caller = MemoryContextSwitchTo(reply->context);

    if (!slot->tts_isnull[0])
        reply->bytes = DatumGetByteaPCopy(slot->tts_values[0]);
    MemoryContextSwitchTo(caller);
    return true;
}

DtPassReply dt_runner_ask(DtRunner *runner, const DtHost *host, const DtPackedScanSpec *spec,
                          DtBytes request)
{
    MemoryContext caller = begin_pass();
    PackedReply packed = {CurrentMemoryContext, NULL};
    DtPassReply reply = {0};

    if (runner->is_parallel || runner->is_distributed) {
        DtQuery query = dt_pass_statement(runner, "dtree_pass", spec, request);

        dt_query_run(&query, keep_reply, &packed);
    } else {
        packed.bytes = ask_here(runner, spec, request);
    }
    ereport(DEBUG1, errmsg_internal("dtree pass %lld: %zu bytes of request, %zu of reply",
                                    (long long)runner->passes + 1, request.size,
                                    packed.bytes != NULL ? (size_t)VARSIZE(packed.bytes) : 0));
    if (packed.bytes != NULL)
        dt_reply_merge(host, &reply, dt_bytes_of(packed.bytes));
    end_pass(runner, caller);
    return reply;
}

static bool pass_on_row(void *argument, DtUnpacked *row)
{
    Fetching *fetching = argument;

    if (dt_reader_read(fetching->reader, row))
        fetching->receive(fetching->argument, dt_reader_translate(fetching->reader, DT_NEXT_PLACE));
    return true;
}

static bool pass_on_bytes(void *argument, TupleTableSlot *slot)
{
    Fetching *fetching = argument;

    if (slot->tts_isnull[0])
        dt_refuse_pass_message(&dt_pg_host);

    DtBytes row = dt_bytes_of(DatumGetByteaPP(slot->tts_values[0]));

    if (row.size != fetching->row_bytes)
        dt_refuse_pass_message(&dt_pg_host);
    fetching->receive(fetching->argument, memcpy(fetching->row, row.start, row.size));
    return true;
}

/* A query would only copy the rows once more, so one is used only for Citus or to get ctids. */
void dt_runner_fetch(DtRunner *runner, const DtPackedScanSpec *spec, DtBytes request, size_t width,
                     DtRowReceiver receive, void *argument)
{
    MemoryContext caller = begin_pass();
    size_t row_bytes = width * sizeof(double);
    Fetching fetching = {NULL, palloc(row_bytes), row_bytes, receive, argument};

    ereport(DEBUG1,
            errmsg_internal("dtree pass %lld: fetching rows", (long long)runner->passes + 1));
    if (runner->is_distributed || runner->places == DT_PLACES_BY_CTID) {
        DtQuery query = dt_pass_statement(runner, "dtree_pass_fetch", spec, request);

        dt_query_run(&query, pass_on_bytes, &fetching);
    } else {
        fetching.reader = start_reader(spec, request);
        scan_here(runner, fetching.reader, pass_on_row, &fetching);
    }
    end_pass(runner, caller);
}

static bool keep_counts(void *counts, TupleTableSlot *slot)
{
    *(DtValueCounts *)counts =
        (DtValueCounts){DatumGetInt64(slot->tts_values[0]), DatumGetInt64(slot->tts_values[1])};
    return true;
}

DtValueCounts dt_runner_count_values(DtRunner *runner, const DtPlanColumn *column)
{
    MemoryContext caller = begin_pass();
    DtQuery query = dt_count_statement(runner, column);
    DtValueCounts counts = {0};

    dt_query_run(&query, keep_counts, &counts);
    end_pass(runner, caller);
    return counts;
}
