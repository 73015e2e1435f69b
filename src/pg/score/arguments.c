/* From the arguments of a call to a DtRow. */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/pg_host.h"
#include "pg/score/call_site.h"

#define CACHE_LINE 64
#define ROWS_AHEAD 2

/*
 * A scan spends a third of its time waiting for each row to come from memory. A by-reference
 * argument often points into the table's page, where each row lies just below the one before. So
 * the step from the last address to this one predicts the next rows. A wrong guess is harmless.
 */
static inline void prefetch_rows(DtCallSite *site, FunctionCallInfo fcinfo)
{
    uintptr_t address = PG_GETARG_DATUM(site->pointer_argument);
    uintptr_t row_bytes = site->last_address - address;

    site->last_address = address;
    if (row_bytes > BLCKSZ / 4)
        return;
    for (uintptr_t offset = 0; offset < row_bytes; offset += CACHE_LINE)
        __builtin_prefetch((const void *)(address - ROWS_AHEAD * row_bytes - offset));
}

static const double *array_elements(const DtArrayColumn *column, NullableDatum cell)
{
    if (cell.isnull)
        return NULL;

    ArrayType *array = DatumGetArrayTypeP(cell.value);
    int length = dt_array_length(array, column->name);

    if (length != column->length)
        dt_refuse_length(column->name, length, column->length);
    if (column->storage == DT_STORED_FLOAT8 && !ARR_HASNULL(array))
        return (const double *)ARR_DATA_PTR(array);

    double *elements = palloc(length * sizeof(double));

    dt_array_to_doubles(column->storage, array, elements);
    return elements;
}

static DtRow *row_of_cells(DtCallSite *site, Datum model, const NullableDatum *cells)
{
    dt_call_site_bind(site, model);

    const DtBinding *binding = site->row.binding;

    for (int i = 0; i < binding->checked_count; i++) {
        DtCheckedColumn misfit = binding->checked[i];

        if (!cells[misfit.column].isnull)
            dt_refuse_value(
                binding, misfit.variable,
                psprintf("of type %s", format_type_be(site->shape.types[misfit.column])));
    }
    if (binding->array_count > 0)
        site->row.arrays = palloc(binding->array_count * sizeof(double *));
    for (int i = 0; i < binding->array_count; i++)
        site->row.arrays[i] = array_elements(&binding->arrays[i], cells[binding->arrays[i].column]);
    site->row.cells = cells;
    return &site->row;
}

static void set_shape_from_row_type(DtCallSite *site, Oid type, int32 typmod)
{
    dt_call_site_reset(site);

    MemoryContext caller = MemoryContextSwitchTo(site->shape_memory);
    TupleDesc description = lookup_rowtype_tupdesc_copy(type, typmod);
    Oid *types = palloc(description->natts * sizeof(Oid));

    for (int i = 0; i < description->natts; i++)
        types[i] = TupleDescAttr(description, i)->atttypid;
    site->shape = (DtShape){DT_SHAPE_COLUMNS, dt_column_names(description), types};
    site->row_description = description;
    site->row_type = assign_record_type_identifier(type, typmod);
    MemoryContextSwitchTo(caller);
}

static DtRow *row_of_record(DtCallSite *site, Datum model, Datum data)
{
    HeapTupleHeader header = DatumGetHeapTupleHeader(data);
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
    Oid type = HeapTupleHeaderGetTypeId(header);
    int32 typmod = HeapTupleHeaderGetTypMod(header);

    if (site->row_type != assign_record_type_identifier(type, typmod))
        set_shape_from_row_type(site, type, typmod);

    int count = site->shape.columns.count;
    Datum *values = palloc(count * sizeof(Datum));
    bool *nulls = palloc(count * sizeof(bool));
    NullableDatum *cells = palloc(count * sizeof(NullableDatum));

    heap_deform_tuple(&tuple, site->row_description, values, nulls);
    for (int i = 0; i < count; i++)
        cells[i] = (NullableDatum){values[i], nulls[i]};
    return row_of_cells(site, model, cells);
}

static DtRow *row_of_array(DtCallSite *site, Datum model, const NullableDatum *cells,
                           const Oid *types, int count)
{
    static const char *const names[] = {"data", "target"};

    if (site->shape.kind != DT_SHAPE_ARRAY) {
        dt_call_site_reset(site);

        Oid *kept = MemoryContextAlloc(site->shape_memory, count * sizeof(Oid));

        memcpy(kept, types, count * sizeof(Oid));
        site->shape = (DtShape){DT_SHAPE_ARRAY, {names, count}, kept};
    }
    return row_of_cells(site, model, cells);
}

static bool has_keys(const DtCallSite *site, const JsonbValue *keys, int count)
{
    if (site->shape.kind != DT_SHAPE_JSON || site->shape.columns.count != count)
        return false;
    for (int i = 0; i < count; i++) {
        if (keys[i].val.string.len != site->keys[i].val.string.len ||
            memcmp(keys[i].val.string.val, site->keys[i].val.string.val, keys[i].val.string.len) !=
                0)
            return false;
    }
    return true;
}

static void set_shape_from_keys(DtCallSite *site, const JsonbValue *keys, int count)
{
    dt_call_site_reset(site);

    MemoryContext caller = MemoryContextSwitchTo(site->shape_memory);
    const char **names = palloc(count * sizeof(char *));

    site->keys = palloc(count * sizeof(JsonbValue));
    for (int i = 0; i < count; i++) {
        DtLabel name;

        site->keys[i] = keys[i];
        site->keys[i].val.string.val = pnstrdup(keys[i].val.string.val, keys[i].val.string.len);

        /* A key that cannot be converted to UTF-8 matches no feature, so it is no error. */
        (void)dt_text_to_label(site->keys[i].val.string.val, keys[i].val.string.len, &name);
        names[i] = name.bytes;
    }
    site->shape = (DtShape){DT_SHAPE_JSON, {names, count}, NULL};
    MemoryContextSwitchTo(caller);
}

/* An object's keys are its columns, so objects with the same keys share a binding. */
static DtRow *row_of_jsonb(DtCallSite *site, Datum model, Datum data)
{
    Jsonb *object = DatumGetJsonbP(data);

    if (!JB_ROOT_IS_OBJECT(object))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("JSON data must be an object"),
                errhint("Give each feature under its name."));

    int count = (int)JB_ROOT_COUNT(object);
    JsonbValue *keys = palloc(count * sizeof(JsonbValue));
    JsonbValue *values = palloc(count * sizeof(JsonbValue));
    JsonbIterator *iterator = JsonbIteratorInit(&object->root);
    JsonbValue start;

    JsonbIteratorNext(&iterator, &start, true);
    for (int i = 0; i < count; i++) {
        JsonbIteratorNext(&iterator, &keys[i], true);
        JsonbIteratorNext(&iterator, &values[i], true);
    }
    if (!has_keys(site, keys, count))
        set_shape_from_keys(site, keys, count);
    dt_call_site_bind(site, model);

    const DtBinding *binding = site->row.binding;
    NullableDatum *cells = palloc(binding->checked_count * sizeof(NullableDatum));

    for (int i = 0; i < binding->checked_count; i++)
        cells[i] = dt_json_cell(binding, binding->checked[i].variable,
                                &values[binding->checked[i].column]);
    site->row.cells = cells;
    site->row.arrays = palloc(binding->array_count * sizeof(double *));
    for (int i = 0; i < binding->array_count; i++)
        site->row.arrays[i] =
            dt_json_elements(&binding->arrays[i], &values[binding->arrays[i].column]);
    return &site->row;
}

/* An untyped literal or parameter is '{1, 2}', an array, or else JSON. */
static DtRow *row_of_literal(DtCallSite *site, Datum model, char *literal)
{
    const char *brace = literal + strspn(literal, " \t\r\n");

    if (*brace != '{' || strchr(brace, ':') != NULL || strcmp(brace, "{}") == 0)
        return row_of_jsonb(site, model, DirectFunctionCall1(jsonb_in, CStringGetDatum(literal)));

    NullableDatum array = {.value = OidInputFunctionCall(F_ARRAY_IN, literal, FLOAT8OID, -1)};

    return row_of_array(site, model, &array, (Oid[]){FLOAT8ARRAYOID}, 1);
}

static Oid data_type(FunctionCallInfo fcinfo, int argument)
{
    Oid type = getBaseType(get_fn_expr_argtype(fcinfo->flinfo, argument));
    DtColumnType column;

    if (type_is_rowtype(type))
        return RECORDOID;
    if (type != JSONBOID && type != JSONOID && type != UNKNOWNOID &&
        !(dt_column_type(type, &column) && column.is_array))
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("data must be a row, an array of numbers or a jsonb object"),
            errdetail("The value given is of type %s.", format_type_be(type)),
            type_is_array(type)
                ? errhint("Cast the array to float8[].")
                : errhint("If a column has the same name as its table s, write s.* for the row."));
    return type;
}

static DtRow *row_of_data(FunctionCallInfo fcinfo, int first, bool with_targets, bool has_target)
{
    DtCallSite *site = fcinfo->flinfo->fn_extra;
    Datum model = PG_GETARG_DATUM(first);
    Datum data = PG_GETARG_DATUM(first + 1);

    if (site == NULL) {
        Oid type = data_type(fcinfo, first + 1);

        if (has_target && !type_is_array(type))
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("only an array of features takes a separate target"));
        fcinfo->flinfo->fn_extra = site = dt_call_site_new(fcinfo, with_targets);
        site->data_types[0] = type;
        site->data_types[1] = get_fn_expr_argtype(fcinfo->flinfo, first + 2);
        site->pointer_argument = first + 1;
    }
    prefetch_rows(site, fcinfo);

    switch (site->data_types[0]) {
    case RECORDOID:
        return row_of_record(site, model, data);
    case JSONBOID:
        return row_of_jsonb(site, model, data);
    case JSONOID:
        return row_of_jsonb(
            site, model, DirectFunctionCall1(jsonb_in, CStringGetDatum(TextDatumGetCString(data))));
    case UNKNOWNOID:
        return row_of_literal(site, model, DatumGetCString(data));
    default:
        return row_of_array(site, model, &fcinfo->args[first + 1], site->data_types,
                            has_target ? 2 : 1);
    }
}

DtRow *dt_row_argument(FunctionCallInfo fcinfo)
{
    return row_of_data(fcinfo, 0, false, false);
}

DtRow *dt_labelled_row_argument(FunctionCallInfo fcinfo, bool has_target)
{
    return row_of_data(fcinfo, 1, true, has_target);
}

static DtNames unpack_names(NullableDatum list, int count)
{
    const char **names = palloc0(count * sizeof(char *));
    Datum *texts;
    int text_count;

    if (list.isnull)
        return (DtNames){names, count};
    deconstruct_array(DatumGetArrayTypeP(list.value), TEXTOID, -1, false, TYPALIGN_INT, &texts,
                      NULL, &text_count);
    if (text_count != count)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%d names were given for %d columns", text_count, count));
    for (int i = 0; i < count; i++)
        names[i] = dt_to_utf8(TextDatumGetCString(texts[i]));
    return (DtNames){names, count};
}

static pg_noinline DtCallSite *new_site_of_columns(FunctionCallInfo fcinfo, int names_argument)
{
    DtCallSite *site = dt_call_site_new(fcinfo, false);
    MemoryContext caller = MemoryContextSwitchTo(site->shape_memory);
    NullableDatum names = fcinfo->args[names_argument];
    int count = PG_NARGS() - names_argument - 1;
    Oid *types = palloc(count * sizeof(Oid));

    for (int i = 0; i < count; i++) {
        types[i] = get_fn_expr_argtype(fcinfo->flinfo, names_argument + 1 + i);
        if (site->pointer_argument == 0 && !get_typbyval(types[i]))
            site->pointer_argument = names_argument + 1 + i;
    }
    site->shape = (DtShape){names.isnull ? DT_SHAPE_ELEMENTS : DT_SHAPE_COLUMNS,
                            unpack_names(names, count), types};
    MemoryContextSwitchTo(caller);
    return site;
}

DtRow *dt_columns_argument(FunctionCallInfo fcinfo, int names_argument)
{
    if (unlikely(fcinfo->flinfo->fn_extra == NULL))
        fcinfo->flinfo->fn_extra = new_site_of_columns(fcinfo, names_argument);
    prefetch_rows(fcinfo->flinfo->fn_extra, fcinfo);
    return row_of_cells(fcinfo->flinfo->fn_extra, PG_GETARG_DATUM(0),
                        &fcinfo->args[names_argument + 1]);
}
