/* One row of data (a row, an array or a jsonb object) as a model's features and targets. */
#pragma once

#include "fmgr.h"

#include "pg/score/binding.h"

typedef struct DtRow {
    DtBinding *binding;
    const NullableDatum *cells;
    const double **arrays; /* one for each of the binding's arrays; NULL for a NULL array */
} DtRow;

/*
 * These are in arguments.c and call_site.c.
 * They take over fn_extra, and fail unless the data has every feature that the shown tree uses.
 * The row and its model, which is in the model cache, last until any of them is called again.
 */

/* For a function (model dtree, data "any", ...) when neither is NULL. */
DtRow *dt_row_argument(FunctionCallInfo fcinfo);

/* For a transition function (state, model, data [, target]), with the targets too. */
DtRow *dt_labelled_row_argument(FunctionCallInfo fcinfo, bool has_target);

/* For a function (model dtree, ..., names text[], VARIADIC columns "any"). */
DtRow *dt_columns_argument(FunctionCallInfo fcinfo, int names_argument);

/* The memory that lasts as long as the row's binding, or NULL when it has no more room. */
MemoryContext dt_binding_memory(FunctionCallInfo fcinfo);

/* The shown tree alone: see DtScorer. Nodes are indexes into this model. */
static inline const DtModel *dt_row_model(const DtRow *row)
{
    return &row->binding->cached->scorer.model;
}

/* The number by which users know a node. */
static inline int32_t dt_row_node_number(const DtRow *row, int32_t node)
{
    return row->binding->cached->scorer.node_numbers[node];
}

int32_t dt_row_leaf(const DtRow *row);

/* A DtValueReader over a DtRow, for the features of the shown tree's splits and surrogates. */
double dt_row_value(const void *row, int32_t feature);

/* Such a feature's category in UTF-8, whether or not the model knows it; NULL when it has none. */
const char *dt_row_category(const DtRow *row, int32_t feature);

/* A labelled row's class in UTF-8, or NULL for a row that training would skip. */
const char *dt_row_class(const DtRow *row);

/* A labelled row's numeric targets, transformed as in training. Returns false when all are NULL. */
bool dt_row_targets(const DtRow *row, double *targets);
