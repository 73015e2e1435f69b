/*
 * heap_deform_tuple decides afresh for each attribute how to align, fetch and step over it. Here
 * neighbouring features of one number type form a single step that writes doubles directly, and
 * the walk ends at the last column that is read.
 */
#include "postgres.h"

#include "access/htup_details.h"

#include "pg/rows/unpack.h"

typedef struct Step {
    const DtPlanColumn *column; /* the first; NULL to pass over the attribute */
    int attribute;              /* the first, from 0 */
    int count;                  /* over 1 only for plain features */
    int alignment;
    int16 length;
    bool by_value;
} Step;

struct DtUnpacker {
    TupleDesc row;
    int attributes_needed;
    int step_count;
    Step steps[FLEXIBLE_ARRAY_MEMBER];
};

DtUnpacked dt_unpacked_new(const DtPlan *plan)
{
    return (DtUnpacked){palloc(plan->plain_count * sizeof(double)),
                        palloc(plan->column_count * sizeof(Datum)),
                        palloc(plan->column_count * sizeof(bool))};
}

static bool continues(const Step *step, const DtPlanColumn *column)
{
    return column != NULL && column->is_plain && step->column != NULL && step->column->is_plain &&
           column->type.storage == step->column->type.storage &&
           column->slot == step->column->slot + step->count;
}

DtUnpacker *dt_unpacker_new(TupleDesc row, const DtPlanColumn *const *columns)
{
    DtUnpacker *unpacker = palloc0(offsetof(DtUnpacker, steps) + row->natts * sizeof(Step));
    Step *last = NULL;

    unpacker->row = row;
    for (int i = 0; i < row->natts; i++) {
        if (columns[i] != NULL)
            unpacker->attributes_needed = i + 1;
    }
    for (int i = 0; i < unpacker->attributes_needed; i++) {
        const FormData_pg_attribute *attribute = TupleDescAttr(row, i);

        if (last != NULL && continues(last, columns[i])) {
            last->count++;
            continue;
        }
        last = &unpacker->steps[unpacker->step_count++];
        *last = (Step){.column = columns[i],
                       .attribute = i,
                       .count = 1,
                       .alignment = (int)att_align_nominal(1, attribute->attalign),
                       .length = attribute->attlen,
                       .by_value = attribute->attbyval};
    }
    return unpacker;
}

/* A varlena with a one-byte header is not aligned. Its first byte is never 0, unlike padding. */
static inline const char *aligned(const char *data, int alignment, int length)
{
    if (length == -1 && VARATT_NOT_PAD_BYTE(data))
        return data;
    return data + (TYPEALIGN(alignment, data) - (uintptr_t)data);
}

/* Inlined for each storage, so that the loops are free of switches. */
static pg_attribute_always_inline const char *unpack_numbers(const Step *step, DtStorage storage,
                                                             int length, const bits8 *present,
                                                             const char *data, double *numbers)
{
    int count = step->count;

    if (storage == DT_STORED_FLOAT8 && present == NULL && count > 1) {
        data = aligned(data, step->alignment, length);
        memcpy(numbers, data, count * sizeof(double));
        return data + count * sizeof(double);
    }
    for (int i = 0; i < count; i++) {
        if (present != NULL && att_isnull(step->attribute + i, present)) {
            numbers[i] = NAN;
            continue;
        }
        data = aligned(data, step->alignment, length);
        numbers[i] = dt_datum_to_double(
            storage, fetch_att(data, length > 0 && (length < 8 || FLOAT8PASSBYVAL), length));
        data += length > 0 ? (size_t)length : VARSIZE_ANY(data);
    }
    return data;
}

static const char *unpack_plain(const Step *step, const bits8 *present, const char *data,
                                double *numbers)
{
    switch (step->column->type.storage) {
    case DT_STORED_FLOAT8:
        return unpack_numbers(step, DT_STORED_FLOAT8, sizeof(float8), present, data, numbers);
    case DT_STORED_FLOAT4:
        return unpack_numbers(step, DT_STORED_FLOAT4, sizeof(float4), present, data, numbers);
    case DT_STORED_INT2:
        return unpack_numbers(step, DT_STORED_INT2, sizeof(int16), present, data, numbers);
    case DT_STORED_INT4:
        return unpack_numbers(step, DT_STORED_INT4, sizeof(int32), present, data, numbers);
    case DT_STORED_INT8:
        return unpack_numbers(step, DT_STORED_INT8, sizeof(int64), present, data, numbers);
    case DT_STORED_MONEY:
        return unpack_numbers(step, DT_STORED_MONEY, sizeof(int64), present, data, numbers);
    default:
        return unpack_numbers(step, DT_STORED_NUMERIC, -1, present, data, numbers);
    }
}

void dt_unpack_tuple(const DtUnpacker *unpacker, HeapTuple tuple, DtUnpacked *row)
{
    /* A tuple lacks the columns that were added after it was written. */
    if ((int)HeapTupleHeaderGetNatts(tuple->t_data) < unpacker->attributes_needed)
        tuple = heap_expand_tuple(tuple, unpacker->row);

    const bits8 *present = HeapTupleHasNulls(tuple) ? tuple->t_data->t_bits : NULL;
    const char *data = (const char *)tuple->t_data + tuple->t_data->t_hoff;

    for (int i = 0; i < unpacker->step_count; i++) {
        const Step *step = &unpacker->steps[i];
        const DtPlanColumn *column = step->column;

        if (column != NULL && column->is_plain) {
            data = unpack_plain(step, present, data, row->plain + column->slot);
            continue;
        }

        bool is_null = present != NULL && att_isnull(step->attribute, present);

        if (column != NULL)
            row->nulls[column->index] = is_null;
        if (is_null)
            continue;
        data = aligned(data, step->alignment, step->length);
        if (column != NULL)
            row->values[column->index] = fetch_att(data, step->by_value, step->length);
        data = att_addlength_pointer(data, step->length, data);
    }
}

void dt_check_array_length(const DtPlanColumn *column, int expected, int length)
{
    if (expected >= 0 && length != expected)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("the arrays in \"%s\" differ in length", column->server_name),
                errdetail("One has %d elements and another has %d.", expected, length),
                column->role == DT_ROLE_FEATURE
                    ? errhint("Pad the shorter ones with NULL, or leave the column out.")
                    : 0);
}

int dt_unpacked_array(DtUnpacked *row, const DtPlanColumn *column, int expected)
{
    ArrayType *array = DatumGetArrayTypeP(row->values[column->index]);
    int length = dt_array_length(array, column->server_name);

    dt_check_array_length(column, expected, length);
    row->values[column->index] = PointerGetDatum(array);
    return length;
}
