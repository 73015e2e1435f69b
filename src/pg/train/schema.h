/* The model's features, targets and left-out columns, once all rows are read. */
#pragma once

#include "pg/rows/features.h"
#include "pg/rows/outcome.h"

/* Leaves options_json unset. The levels and classes must be sorted, and are pointed to. */
DtSchema dt_schema_build(const DtHost *host, const DtFeatureReader *features,
                         const DtOutcomeReader *outcome, int64 rows);
