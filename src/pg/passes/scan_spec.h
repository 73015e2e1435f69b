/*
 * How to read a table's rows in a pass, as bytes that go to where the rows are: the columns, the
 * options and, once a census has found them, the model's features and all levels.
 */
#pragma once

#include "lib/stringinfo.h"

#include "pg/rows/outcome.h"

typedef struct DtRecipe {
    bytea *bytes;
    const DtPlanColumn **columns; /* of the table's plan, in the order in which they are passed */
    int column_count;
} DtRecipe;

typedef struct DtRecipeFeature {
    const DtPlanColumn *column;
    int32 element;  /* from 0 */
    DtNames levels; /* in byte order */
} DtRecipeFeature;

/* What a reader makes of a recipe. */
typedef struct DtReadRecipe {
    const DtPlan *plan; /* of the columns that are passed */
    int most_values;    /* that one part of a census keeps of a possible identifier */

    /* The rest is absent from a census. */
    bool is_census;
    DtRecipeFeature *features;
    int feature_count;
    int target_count;
    DtNames classes;
    DtNames folds;
} DtReadRecipe;

/* All of these allocate in the current context. */

/* For a census of the features that are `wanted`, by column; or of all, identifiers too, if NULL.
 */
DtRecipe dt_recipe_for_census(const DtPlan *plan, const bool *wanted);

/* `schema` was built from `outcome`. */
DtRecipe dt_recipe_for_passes(const DtSchema *schema, const DtOutcomeReader *outcome);

/* Takes bytes from any source. `types` are those of the columns that are passed. */
DtReadRecipe dt_recipe_read(const bytea *bytes, const Oid *types, int column_count);

/* Texts in such bytes. Those that are read point into the message. */
void dt_send_texts(StringInfo message, const char *const *texts, int count);
DtNames dt_receive_texts(StringInfo message);
