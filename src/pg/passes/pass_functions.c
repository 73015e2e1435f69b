/*
 * The SQL functions that a pass calls where the rows are: dtree_pass(dtree_pass_row(...)), and its
 * like. Anyone may call them, so they check all that they are given.
 *
 * dtree_pass_row(scan spec, request, place, columns...) returns only a pointer to its own
 * arguments, so that the function around it gets a large request without a copy for each row. To
 * SQL that is a bytea which cannot be stored, and no other bytea passes for one. In SQL the first
 * two arguments are named "recipe" and "inquiry".
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "storage/itemptr.h"
#include "utils/expandeddatum.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "pg/memory.h"
#include "pg/passes/column_stats.h"
#include "pg/passes/runner.h"
#include "pg/pg_host.h"

enum {
    SPEC_ARGUMENT,
    REQUEST_ARGUMENT,
    PLACE_ARGUMENT
};

typedef struct RowCall {
    ExpandedObjectHeader header;
    uint64 number; /* identifies this call site, among all in the backend */
    FunctionCallInfo fcinfo;
} RowCall;

/* Follows one call of dtree_pass_row from row to row. */
typedef struct CallReader {
    DtPassReader *reader;
    uint64 call;
    DtUnpacked unpacked;
    TupleDesc wide_row; /* NULL if the columns are arguments */
    DtUnpacker *unpacker;
    int64 place; /* of the row last read */
    bool is_mid_row;
} CallReader;

static Size refuse_storing(ExpandedObjectHeader *object)
{
    dt_refuse_pass_message(&dt_pg_host);
}

/* Not const, or JIT inlining could copy it, and its address identifies the object. */
static ExpandedObjectMethods row_methods = {.get_flat_size = refuse_storing};

PG_FUNCTION_INFO_V1(dtree_pass_row);
Datum dtree_pass_row(PG_FUNCTION_ARGS)
{
    static uint64 calls;
    RowCall *call = fcinfo->flinfo->fn_extra;

    /*
     * The result points to fcinfo. That is safe in an expression, which keeps its fcinfo and
     * arguments as long as the result. An aggregate's final function gets an fcinfo on the stack,
     * so refuse that.
     */
    if (fcinfo->context != NULL)
        dt_refuse_pass_message(&dt_pg_host);
    if (call == NULL) {
        call = fcinfo->flinfo->fn_extra =
            MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(RowCall));
        EOH_init_header(&call->header, &row_methods, fcinfo->flinfo->fn_mcxt);
        call->number = ++calls;
    }
    call->fcinfo = fcinfo;
    return EOHPGetRODatum(&call->header);
}

/* The expanded object behind a value, if it has these methods; else NULL. */
static void *expanded_object(NullableDatum value, const ExpandedObjectMethods *methods)
{
    if (value.isnull || !VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(value.value)))
        return NULL;

    ExpandedObjectHeader *object = DatumGetEOHP(value.value);

    return object->eoh_methods == methods ? object : NULL;
}

static const RowCall *call_of(NullableDatum row)
{
    const RowCall *call = expanded_object(row, &row_methods);

    if (call == NULL)
        dt_refuse_pass_message(&dt_pg_host);
    return call;
}

static HeapTupleHeader wide_row_of(FunctionCallInfo fcinfo)
{
    if (PG_ARGISNULL(DT_FIRST_COLUMN_ARGUMENT))
        dt_refuse_pass_message(&dt_pg_host);
    return PG_GETARG_HEAPTUPLEHEADER(DT_FIRST_COLUMN_ARGUMENT);
}

static DtScanSpec read_spec(CallReader *reader, FunctionCallInfo fcinfo)
{
    int count = PG_NARGS() - DT_FIRST_COLUMN_ARGUMENT;

    if (count < 1 || PG_ARGISNULL(SPEC_ARGUMENT) || PG_ARGISNULL(REQUEST_ARGUMENT))
        dt_refuse_pass_message(&dt_pg_host);
    if (get_fn_expr_argtype(fcinfo->flinfo, DT_FIRST_COLUMN_ARGUMENT) == RECORDOID) {
        HeapTupleHeader tuple = wide_row_of(fcinfo);

        /* A named type could be altered between two rows. That of ROW(...) cannot. */
        if (HeapTupleHeaderGetTypeId(tuple) != RECORDOID)
            dt_refuse_pass_message(&dt_pg_host);
        reader->wide_row = lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(tuple),
                                                       HeapTupleHeaderGetTypMod(tuple));
        count = reader->wide_row->natts;
    }

    Oid *types = palloc(count * sizeof(Oid));

    for (int i = 0; i < count; i++)
        types[i] = reader->wide_row != NULL
                       ? TupleDescAttr(reader->wide_row, i)->atttypid
                       : get_fn_expr_argtype(fcinfo->flinfo, DT_FIRST_COLUMN_ARGUMENT + i);
    return dt_scan_spec_unpack(PG_GETARG_BYTEA_PP(SPEC_ARGUMENT), types, count);
}

/* Takes the scan spec and the request from the first row, and lives as long as `owner`. */
static CallReader *start_call_reader(MemoryContext owner, NullableDatum row)
{
    const RowCall *call = call_of(row);
    FunctionCallInfo fcinfo = call->fcinfo;
    MemoryContext caller = MemoryContextSwitchTo(owner);
    CallReader *reader = palloc0(sizeof(CallReader));
    DtScanSpec spec = read_spec(reader, fcinfo);

    reader->call = call->number;
    reader->unpacked = dt_unpacked_new(spec.plan);
    if (reader->wide_row != NULL) {
        const DtPlanColumn **columns = palloc(spec.plan->column_count * sizeof(DtPlanColumn *));

        for (int i = 0; i < spec.plan->column_count; i++)
            columns[i] = &spec.plan->columns[i];
        reader->unpacker = dt_unpacker_new(reader->wide_row, columns);
    }
    MemoryContextSwitchTo(caller);
    reader->reader = dt_reader_start(&dt_training_arena(owner)->host, spec,
                                     dt_bytes_of(PG_GETARG_BYTEA_PP(REQUEST_ARGUMENT)));
    return reader;
}

static void unpack_wide_row(CallReader *reader, FunctionCallInfo fcinfo)
{
    HeapTupleHeader header = wide_row_of(fcinfo);
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

    if (HeapTupleHeaderGetTypeId(header) != reader->wide_row->tdtypeid ||
        HeapTupleHeaderGetTypMod(header) != reader->wide_row->tdtypmod)
        dt_refuse_pass_message(&dt_pg_host);
    dt_unpack_tuple(reader->unpacker, &tuple, &reader->unpacked);
}

/* False for a row that is not trained on. */
static bool read_call(CallReader *reader, NullableDatum row)
{
    const RowCall *call = call_of(row);
    FunctionCallInfo fcinfo = call->fcinfo;
    const DtPlan *plan = reader->reader->spec.plan;
    const NullableDatum *columns = fcinfo->args + DT_FIRST_COLUMN_ARGUMENT;

    /* Another call's arguments may have other types. */
    if (call->number != reader->call)
        dt_refuse_pass_message(&dt_pg_host);

    /* An error may leave the reader half changed, and PL/pgSQL can catch it and call again. */
    if (reader->is_mid_row)
        dt_refuse_pass_message(&dt_pg_host);
    reader->is_mid_row = true;
    if (reader->wide_row != NULL)
        unpack_wide_row(reader, fcinfo);
    for (int i = 0; i < plan->column_count && reader->wide_row == NULL; i++)
        dt_unpack_datum(&plan->columns[i], columns[i].value, columns[i].isnull, &reader->unpacked);

    reader->place = DT_NEXT_PLACE;
    if (!PG_ARGISNULL(PLACE_ARGUMENT)) {
        ItemPointer place = (ItemPointer)PG_GETARG_POINTER(PLACE_ARGUMENT);

        reader->place = (int64)ItemPointerGetBlockNumberNoCheck(place) << 16 |
                        ItemPointerGetOffsetNumberNoCheck(place);
    }

    bool is_trained_on = dt_reader_read(reader->reader, &reader->unpacked);

    reader->is_mid_row = false;
    return is_trained_on;
}

static CallReader *reader_of_function(FunctionCallInfo fcinfo)
{
    if (fcinfo->flinfo->fn_extra == NULL)
        fcinfo->flinfo->fn_extra = start_call_reader(fcinfo->flinfo->fn_mcxt, fcinfo->args[0]);
    return fcinfo->flinfo->fn_extra;
}

PG_FUNCTION_INFO_V1(dtree_pass_trains_on);
Datum dtree_pass_trains_on(PG_FUNCTION_ARGS)
{
    PG_RETURN_BOOL(read_call(reader_of_function(fcinfo), fcinfo->args[0]));
}

/* Returns the row as doubles if the pass wants it. A WHERE clause could not send its place too. */
PG_FUNCTION_INFO_V1(dtree_pass_fetch);
Datum dtree_pass_fetch(PG_FUNCTION_ARGS)
{
    ReturnSetInfo *set = (ReturnSetInfo *)fcinfo->resultinfo;
    CallReader *call = reader_of_function(fcinfo);
    const DtPass *pass = call->reader->pass;

    if (set == NULL || !IsA(set, ReturnSetInfo) || pass == NULL)
        dt_refuse_pass_message(&dt_pg_host);
    set->isDone = ExprEndResult;
    if (!read_call(call, fcinfo->args[0]))
        PG_RETURN_NULL();

    const double *row = dt_reader_translate(call->reader, call->place);

    if (!dt_pass_wants_row(pass, row))
        PG_RETURN_NULL();

    size_t bytes = dt_row_width(dt_pass_layout(pass)) * sizeof(double);
    bytea *result = palloc(VARHDRSZ + bytes);

    SET_VARSIZE(result, VARHDRSZ + bytes);
    memcpy(VARDATA(result), row, bytes);
    set->isDone = ExprSingleResult;
    PG_RETURN_BYTEA_P(result);
}

/*
 * The state of the aggregate dtree_pass, which either reads rows or merges replies. Citus pushes an
 * aggregate down only if its state has an ordinary type, so to SQL this is a bytea: an expanded one
 * while rows are added, which flattens to a packed reply.
 */
typedef struct PassState {
    ExpandedObjectHeader header;
    CallReader *call;
    const DtHost *host;
    DtPassReply reply; /* the merged one, or the statistics while they are flattened */
} PassState;

static const DtPassReply *reply_of(const PassState *state)
{
    DtPass *pass = state->call != NULL ? state->call->reader->pass : NULL;

    return pass != NULL ? dt_pass_reply(pass) : &state->reply;
}

static Size measure_state(ExpandedObjectHeader *object)
{
    PassState *state = (PassState *)object;

    if (state->call != NULL && state->call->reader->spec.gathers_stats) {
        dt_reply_destroy(state->host, &state->reply);
        state->reply = dt_column_stats_reply(state->call->reader);
    }
    return VARHDRSZ + dt_reply_pack(reply_of(state), NULL);
}

static void flatten_state(ExpandedObjectHeader *object, void *flat, Size size)
{
    SET_VARSIZE(flat, size);
    (void)dt_reply_pack(reply_of((PassState *)object), VARDATA(flat));
}

/* Not const, for the same reason as row_methods. */
static ExpandedObjectMethods state_methods = {measure_state, flatten_state};

/* Refuses a read-only state: a user's own aggregate could pass one in and go on using it. */
static PassState *state_of(FunctionCallInfo fcinfo, bool reads_rows)
{
    PassState *state = expanded_object(fcinfo->args[0], &state_methods);

    if (state != NULL && VARATT_IS_EXTERNAL_EXPANDED_RW(PG_GETARG_POINTER(0)) &&
        (state->call != NULL) == reads_rows)
        return state;
    if (!PG_ARGISNULL(0))
        dt_refuse_pass_message(&dt_pg_host);

    MemoryContext context =
        AllocSetContextCreate(dt_aggregate_memory(fcinfo), "dtree pass", ALLOCSET_SMALL_SIZES);

    state = MemoryContextAllocZero(context, sizeof(PassState));
    EOH_init_header(&state->header, &state_methods, context);
    if (reads_rows)
        state->call = start_call_reader(context, fcinfo->args[1]);
    state->host = reads_rows ? state->call->reader->host : &dt_training_arena(context)->host;
    return state;
}

PG_FUNCTION_INFO_V1(dtree_pass_add);
Datum dtree_pass_add(PG_FUNCTION_ARGS)
{
    PassState *state = state_of(fcinfo, true);

    if (read_call(state->call, fcinfo->args[1]))
        dt_add_row_to_pass(state->call->reader, state->call->place);
    return EOHPGetRWDatum(&state->header);
}

PG_FUNCTION_INFO_V1(dtree_pass_merge);
Datum dtree_pass_merge(PG_FUNCTION_ARGS)
{
    if (PG_ARGISNULL(1)) {
        fcinfo->isnull = PG_ARGISNULL(0);
        return PG_GETARG_DATUM(0);
    }

    PassState *state = state_of(fcinfo, false);

    dt_reply_merge(state->host, &state->reply, dt_bytes_of(PG_GETARG_BYTEA_PP(1)));
    return EOHPGetRWDatum(&state->header);
}
