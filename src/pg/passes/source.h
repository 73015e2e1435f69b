/* A table and the server's temporary files, as the engine's source of rows. */
#pragma once

#include "storage/fd.h"

#include "pg/passes/runner.h"

typedef struct DtTableSource {
    DtRowSource source;
    DtRunner *runner;
    DtRecipe recipe;
    size_t row_width;
    File files[DT_FILE_COUNT]; /* 0 until it is written to */
} DtTableSource;

DtTableSource dt_table_source(DtRunner *runner, const DtSchema *schema,
                              const DtOutcomeReader *outcome);

/* Removes the files. After an error the server does. */
void dt_table_source_close(DtTableSource *table);
