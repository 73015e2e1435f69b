/* What one call in a query remembers from row to row: its data's shape, and its bindings. */
#pragma once

#include "utils/hsearch.h"

#include "pg/score/row.h"

typedef struct DtCallSite {
    bool with_targets;
    Oid data_types[2]; /* of the data, under any domain, and of the argument after it */
    DtRow row;

    int pointer_argument; /* one whose Datum may point into a table's page; or 0 */
    uintptr_t last_address;

    /* In shape_memory, and replaced when a row has another type or an object other keys. */
    MemoryContext shape_memory;
    DtShape shape;
    uint64 row_type; /* the type cache's identifier */
    TupleDesc row_description;
    JsonbValue *keys;

    /* In binding_memory, and dropped when the shape changes or the model cache evicts a model. */
    MemoryContext binding_memory;
    HTAB *bindings; /* made when a second model comes */

    /* The last row's model, which outlasts a change of shape. */
    const DtCachedModel *model;
    DtDigest model_key;
    uint64 generation; /* of the model cache */
} DtCallSite;

/* In the memory of fn_extra. */
DtCallSite *dt_call_site_new(FunctionCallInfo fcinfo, bool with_targets);

/* Drops the shape and every binding. */
void dt_call_site_reset(DtCallSite *site);

/* Sets row.binding, for the site's shape and this model. */
void dt_call_site_bind(DtCallSite *site, Datum model);
