/* Taking the planned columns out of a tuple. */
#pragma once

#include <math.h>

#include "access/htup.h"

#include "pg/plan/plan.h"

/* One row. Its Datums may point into the tuple. */
typedef struct DtUnpacked {
    double *plain; /* the plain features, by slot; NaN when missing */
    Datum *values; /* the other columns that are read, by DtPlanColumn.index */
    bool *nulls;
} DtUnpacked;

typedef struct DtUnpacker DtUnpacker;

/* Both allocate in the current context. */
DtUnpacked dt_unpacked_new(const DtPlan *plan);

/* For tuples of type `row`, whose attribute i is the plan's column columns[i], or unread (NULL). */
DtUnpacker *dt_unpacker_new(TupleDesc row, const DtPlanColumn *const *columns);

/* May allocate in the current context. */
void dt_unpack_tuple(const DtUnpacker *unpacker, HeapTuple tuple, DtUnpacked *row);

/* `expected` may be -1 for any. */
void dt_check_array_length(const DtPlanColumn *column, int expected, int length);

/* Detoasts an array in place and returns its length, which must be `expected` unless that is -1. */
int dt_unpacked_array(DtUnpacked *row, const DtPlanColumn *column, int expected);

static inline void dt_unpack_datum(const DtPlanColumn *column, Datum value, bool is_null,
                                   DtUnpacked *row)
{
    if (column->is_plain) {
        row->plain[column->slot] = is_null ? NAN : dt_datum_to_double(column->type.storage, value);
    } else {
        row->values[column->index] = value;
        row->nulls[column->index] = is_null;
    }
}
