/* Many short texts, kept without an allocation for each. All zeroes is an empty pool. */
#pragma once

#include "engine/support/host.h"

typedef struct DtTextPool {
    struct DtTextChunk *newest;
    size_t free;  /* at the start of the newest chunk */
    size_t bytes; /* of all chunks */
} DtTextPool;

/* Returns a terminated copy, which never moves. */
const char *dt_text_pool_add(const DtHost *host, DtTextPool *pool, const char *text, size_t length);

void dt_text_pool_clear(const DtHost *host, DtTextPool *pool);
