/*
 * Reading rows in a pass, with the readers that training in memory uses. Those number levels and
 * position arrays in the order they meet them, which differs between processes. So each row is then
 * translated to the numbers and positions of the scan spec, which all processes share.
 */
#pragma once

#include "engine/passes/worker/pass.h"
#include "pg/passes/scan_spec.h"
#include "pg/rows/features.h"

/* The scan spec's number for each level that this process has met. */
typedef struct DtTranslation {
    double *numbers;
    size_t count;
    size_t capacity;
} DtTranslation;

typedef struct DtFeatureMapping {
    int64 position;         /* in the values read; -1 while its array has not been met */
    const DtLevels *levels; /* or NULL */
    DtTranslation translation;
} DtFeatureMapping;

typedef struct DtPassReader {
    const DtHost *host;
    DtScanSpec spec;
    DtFeatureReader features;
    DtOutcomeReader outcome;
    int64 rows; /* that are trained on */
    double *values;
    size_t value_capacity;

    /* The rest is unused while gathering column statistics. */
    DtPass *pass;
    DtFeatureMapping *mappings;
    int untranslated; /* this many leading features need no translation */
    DtTranslation classes;
    DtTranslation folds;
    double *row;
} DtPassReader;

/* Passed as a row's place when it has no ctid: the count of rows read is used instead. */
#define DT_NEXT_PLACE (-1)

/* `request` is unused for column statistics. */
DtPassReader *dt_reader_start(const DtHost *host, DtScanSpec spec, DtBytes request);

/* False for a row that is not trained on. May allocate in the current context. */
bool dt_reader_read(DtPassReader *reader, DtUnpacked *row);

/* The row last read, as the pass takes it. `place` matters only to random folds. */
const double *dt_reader_translate(DtPassReader *reader, int64 place);

_Noreturn void dt_refuse_changed_rows(void);

static inline DtBytes dt_bytes_of(const bytea *value)
{
    return (DtBytes){VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}
