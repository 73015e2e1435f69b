/*
 * Reading rows by a recipe, with the readers that training in memory uses. Each process numbers
 * levels and places arrays as it meets them, so its rows are then put in the recipe's terms.
 */
#pragma once

#include "engine/passes/worker/pass.h"
#include "pg/passes/scan_spec.h"
#include "pg/rows/features.h"

/* The recipe's number for each level that this process has met. */
typedef struct DtTranslation {
    double *numbers;
    size_t count;
    size_t capacity;
} DtTranslation;

typedef struct DtFeatureSource {
    int64 position;         /* in the values read; -1 while its array has not been met */
    const DtLevels *levels; /* or NULL */
    DtTranslation translation;
} DtFeatureSource;

typedef struct DtPassReader {
    const DtHost *host;
    DtReadRecipe recipe;
    DtFeatureReader features;
    DtOutcomeReader outcome;
    int64 rows; /* that are trained on */
    double *values;
    size_t value_capacity;

    /* The rest is not for a census. */
    DtPass *pass;
    DtFeatureSource *sources;
    int features_in_place; /* the first so many need no translation */
    DtTranslation classes;
    DtTranslation folds;
    double *row;
} DtPassReader;

/* Stands for a row's place when only the order of reading can tell it. */
#define DT_NEXT_PLACE (-1)

/* `inquiry` is unused in a census. */
DtPassReader *dt_reader_start(const DtHost *host, DtReadRecipe recipe, DtBytes inquiry);

/* False for a row that is not trained on. May allocate in the current context. */
bool dt_reader_read(DtPassReader *reader, DtUnpacked *row);

/* The row last read, as the pass takes it. `place` matters only to random folds. */
const double *dt_reader_translate(DtPassReader *reader, int64 place);

_Noreturn void dt_refuse_changed_rows(void);
