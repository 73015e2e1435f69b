/*
 * The models that this backend has scored with, by their digests. They outlive the statement, so
 * that scoring one row at a time does not prepare the same model again and again.
 */
#pragma once

#include "lib/ilist.h"

#include "engine/model/scorer.h"
#include "pg/model_datum.h"

typedef struct DtCachedModel {
    DtDigest digest; /* the hash key */
    DtScorer scorer;
    text **labels;          /* the classes, in the server's encoding */
    const char *unlabelled; /* the label of a row with no class, in UTF-8; or NULL */
    MemoryContext memory;
    size_t bytes;
    dlist_node by_age;
} DtCachedModel;

/* Rises whenever a model is evicted. A pointer to a model is valid only while it is unchanged. */
extern uint64 dt_model_cache_generation;

/* May evict other models. */
const DtCachedModel *dt_cached_model(Datum model);
