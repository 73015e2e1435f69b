/*
 * The value of dtree_pass_row(recipe, inquiry, place, columns...). It only points to the call's
 * arguments, so that the function or aggregate around it gets a large inquiry without a copy for
 * each row. To SQL it is a bytea that cannot be stored, and no other bytea passes for one.
 */
#pragma once

#include "fmgr.h"
#include "utils/expandeddatum.h"

#include "pg/passes/reader.h"

#define DT_FIRST_COLUMN_ARGUMENT 3

/* More columns than this are passed as one row. */
#define DT_MAX_COLUMN_ARGUMENTS (FUNC_MAX_ARGS - DT_FIRST_COLUMN_ARGUMENT)

/* Follows one call of dtree_pass_row from row to row. */
typedef struct DtCallReader {
    DtPassReader *reader;
    uint64 call;
    DtUnpacked unpacked;
    TupleDesc wide_row; /* NULL if the columns are arguments */
    DtUnpacker *unpacker;
    int64 place; /* of the row last read */
    bool is_mid_row;
} DtCallReader;

/* Takes the recipe and the inquiry from the first row, and lives as long as `owner`. */
DtCallReader *dt_call_reader_start(MemoryContext owner, NullableDatum row);

/* As dt_reader_read. */
bool dt_call_reader_read(DtCallReader *reader, NullableDatum row);

/* The expanded object behind a value, if it has these methods; else NULL. */
void *dt_expanded_object(NullableDatum value, const ExpandedObjectMethods *methods);

static inline DtBytes dt_bytes_of(const bytea *value)
{
    return (DtBytes){VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}
