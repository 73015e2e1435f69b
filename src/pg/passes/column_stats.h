/* One process's share of a census: what its readers have learnt, and how that is merged. */
#pragma once

#include "pg/passes/reader.h"

/* Readers of the table's own plan, as if they had read all rows. */
typedef struct DtCensus {
    DtFeatureReader features;
    DtOutcomeReader outcome;
    int64 rows;
} DtCensus;

/*
 * Adds the row last read to the reader's pass or census. A census stops following a column that has
 * so many values that it may be an identifier, and marks it `has_too_many_levels`.
 */
void dt_add_row_to_pass(DtPassReader *reader, int64 place);

/* A reply whose records are the part. Allocates in the current context too. */
DtPassReply dt_census_reply(const DtPassReader *reader);

/* Takes the records of a merged reply to the recipe. */
void dt_census_merge(DtCensus *census, const DtRecipe *recipe, const DtPassReply *reply);
