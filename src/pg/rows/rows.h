/* The rows of one training, held in memory. */
#pragma once

#include "pg/rows/features.h"
#include "pg/rows/outcome.h"

typedef struct DtRows {
    const DtHost *host;
    const DtPlan *plan;
    DtFeatureReader features;
    DtOutcomeReader outcome;
    DtMatrix values;
    DtMatrix targets;
    DtMatrix weights;
    DtMatrix folds;
} DtRows;

/* They take training memory, which is freed with `owner`. */
DtRows *dt_rows_new(MemoryContext owner, const DtPlan *plan);

/* False for a row that is not trained on. May allocate in the current context. */
bool dt_rows_add(DtRows *rows, DtUnpacked *row);

/* Whether the features of one more row would pass dtree.max_memory. */
bool dt_rows_are_full(const DtRows *rows);

/* Puts the numbers of levels, classes and folds in byte order. More rows may follow. */
void dt_rows_renumber(DtRows *rows, const DtHost *scratch);
