#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/ipc.h"

#include "pg/pg_host.h"

typedef struct Cleanup {
    void (*run)(void *);
    void *argument;
} Cleanup;

int64 dt_other_hashed_groups;

const char *dt_to_server(const char *utf8)
{
    return pg_any_to_server(utf8, (int)strlen(utf8), PG_UTF8);
}

const char *dt_to_utf8(const char *server)
{
    return pg_server_to_any(server, (int)strlen(server), PG_UTF8);
}

MemoryContext dt_aggregate_memory(FunctionCallInfo fcinfo)
{
    MemoryContext memory;

    if (!AggCheckCallContext(fcinfo, &memory))
        elog(ERROR, "aggregate function called in non-aggregate context");
    return memory;
}

static void *host_allocate(const DtHost *host, size_t bytes)
{
    return palloc_extended(bytes, MCXT_ALLOC_HUGE);
}

static void host_release(const DtHost *host, void *memory)
{
    pfree(memory);
}

static const char *memory_hint(void)
{
    if (dt_other_hashed_groups > 0)
        return "Other groups hold some of that memory. SET enable_hashagg = off to train one group "
               "at a time, or raise dtree.max_memory.";
    return "Raise dtree.max_memory. If the rows are too many, dtree_train_table() can train on "
           "them in passes.";
}

static void host_fail(const DtHost *host, DtErrorKind kind, const char *message, const char *hint)
{
    static const int sqlstates[] = {
        [DT_ERROR_OUT_OF_MEMORY] = ERRCODE_OUT_OF_MEMORY,
        [DT_ERROR_MEMORY_BUDGET] = ERRCODE_CONFIGURATION_LIMIT_EXCEEDED,
        [DT_ERROR_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
        [DT_ERROR_PASSES] = ERRCODE_CONFIGURATION_LIMIT_EXCEEDED,
        [DT_ERROR_BAD_OPTION] = ERRCODE_INVALID_PARAMETER_VALUE,
        [DT_ERROR_BAD_DATA] = ERRCODE_DATA_EXCEPTION,
        [DT_ERROR_BAD_MODEL] = ERRCODE_INVALID_BINARY_REPRESENTATION,
    };

    if (kind == DT_ERROR_MEMORY_BUDGET) {
        message = "training needs more memory than dtree.max_memory allows";
        hint = memory_hint();
    }
    ereport(ERROR, errcode(sqlstates[kind]), errmsg("%s", dt_to_server(message)),
            hint != NULL ? errhint("%s", dt_to_server(hint)) : 0);
}

static void run_cleanup(int code, Datum argument)
{
    const Cleanup *cleanup = (const Cleanup *)DatumGetPointer(argument);

    if (cleanup->run != NULL)
        cleanup->run(cleanup->argument);
}

static void host_check_cancel(const DtHost *host, void (*before_unwind)(void *), void *argument)
{
    Cleanup cleanup = {before_unwind, argument};

    if (!INTERRUPTS_PENDING_CONDITION())
        return;
    PG_ENSURE_ERROR_CLEANUP(run_cleanup, PointerGetDatum(&cleanup));
    CHECK_FOR_INTERRUPTS();
    PG_END_ENSURE_ERROR_CLEANUP(run_cleanup, PointerGetDatum(&cleanup));
}

const DtHost dt_pg_host = {host_allocate, host_release, host_fail, host_check_cancel};
