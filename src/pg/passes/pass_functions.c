#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "storage/itemptr.h"
#include "utils/typcache.h"

#include "pg/memory.h"
#include "pg/passes/pass_functions.h"
#include "pg/pg_host.h"

enum {
    RECIPE_ARGUMENT,
    INQUIRY_ARGUMENT,
    PLACE_ARGUMENT
};

typedef struct RowCall {
    ExpandedObjectHeader header;
    uint64 number; /* of this place in this query, among all in the backend */
    FunctionCallInfo fcinfo;
} RowCall;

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
     * An expression keeps its fcinfo for as long as it exists, and its arguments for as long as its
     * result, which could be one of them. An aggregate calls its final function from the stack.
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

void *dt_expanded_object(NullableDatum value, const ExpandedObjectMethods *methods)
{
    if (value.isnull || !VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(value.value)))
        return NULL;

    ExpandedObjectHeader *object = DatumGetEOHP(value.value);

    return object->eoh_methods == methods ? object : NULL;
}

static const RowCall *call_of(NullableDatum row)
{
    const RowCall *call = dt_expanded_object(row, &row_methods);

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

static DtReadRecipe read_recipe(DtCallReader *reader, FunctionCallInfo fcinfo)
{
    int count = PG_NARGS() - DT_FIRST_COLUMN_ARGUMENT;

    if (count < 1 || PG_ARGISNULL(RECIPE_ARGUMENT) || PG_ARGISNULL(INQUIRY_ARGUMENT))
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
    return dt_recipe_read(PG_GETARG_BYTEA_PP(RECIPE_ARGUMENT), types, count);
}

DtCallReader *dt_call_reader_start(MemoryContext owner, NullableDatum row)
{
    const RowCall *call = call_of(row);
    FunctionCallInfo fcinfo = call->fcinfo;
    MemoryContext caller = MemoryContextSwitchTo(owner);
    DtCallReader *reader = palloc0(sizeof(DtCallReader));
    DtReadRecipe recipe = read_recipe(reader, fcinfo);

    reader->call = call->number;
    reader->unpacked = dt_unpacked_new(recipe.plan);
    if (reader->wide_row != NULL) {
        const DtPlanColumn **columns = palloc(recipe.plan->column_count * sizeof(DtPlanColumn *));

        for (int i = 0; i < recipe.plan->column_count; i++)
            columns[i] = &recipe.plan->columns[i];
        reader->unpacker = dt_unpacker_new(reader->wide_row, columns);
    }
    MemoryContextSwitchTo(caller);
    reader->reader = dt_reader_start(&dt_training_arena(owner)->host, recipe,
                                     dt_bytes_of(PG_GETARG_BYTEA_PP(INQUIRY_ARGUMENT)));
    return reader;
}

static void unpack_wide_row(DtCallReader *reader, FunctionCallInfo fcinfo)
{
    HeapTupleHeader header = wide_row_of(fcinfo);
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

    if (HeapTupleHeaderGetTypeId(header) != reader->wide_row->tdtypeid ||
        HeapTupleHeaderGetTypMod(header) != reader->wide_row->tdtypmod)
        dt_refuse_pass_message(&dt_pg_host);
    dt_unpack_tuple(reader->unpacker, &tuple, &reader->unpacked);
}

bool dt_call_reader_read(DtCallReader *reader, NullableDatum row)
{
    const RowCall *call = call_of(row);
    FunctionCallInfo fcinfo = call->fcinfo;
    const DtPlan *plan = reader->reader->recipe.plan;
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

static DtCallReader *reader_of_function(FunctionCallInfo fcinfo)
{
    if (fcinfo->flinfo->fn_extra == NULL)
        fcinfo->flinfo->fn_extra = dt_call_reader_start(fcinfo->flinfo->fn_mcxt, fcinfo->args[0]);
    return fcinfo->flinfo->fn_extra;
}

PG_FUNCTION_INFO_V1(dtree_pass_trains_on);
Datum dtree_pass_trains_on(PG_FUNCTION_ARGS)
{
    PG_RETURN_BOOL(dt_call_reader_read(reader_of_function(fcinfo), fcinfo->args[0]));
}

/* A set of one row or none: unlike a WHERE clause, that also sends the place that it gave a row. */
PG_FUNCTION_INFO_V1(dtree_pass_fetch);
Datum dtree_pass_fetch(PG_FUNCTION_ARGS)
{
    ReturnSetInfo *set = (ReturnSetInfo *)fcinfo->resultinfo;
    DtCallReader *call = reader_of_function(fcinfo);
    const DtPass *pass = call->reader->pass;

    if (set == NULL || !IsA(set, ReturnSetInfo) || pass == NULL)
        dt_refuse_pass_message(&dt_pg_host);
    set->isDone = ExprEndResult;
    if (!dt_call_reader_read(call, fcinfo->args[0]))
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
