/* Cheap memory for the many small steps of growing a tree. Both kinds start as all zeroes. */
#pragma once

#include "engine/support/host.h"

/* A buffer that is reused from node to node, and is only as large as its largest use. */
typedef struct DtScratch {
    void *memory;
    size_t bytes;
} DtScratch;

/* Many small allocations that are freed together. */
typedef struct DtPool {
    struct DtPoolChunk *chunks;
    size_t free_bytes;
} DtPool;

void dt_scratch_enlarge(const DtHost *host, DtScratch *scratch, size_t bytes);

/* The contents are undefined. */
static inline void *dt_scratch(const DtHost *host, DtScratch *scratch, size_t count, size_t size)
{
    if (scratch->memory == NULL || count * size > scratch->bytes)
        dt_scratch_enlarge(host, scratch, count * size);
    return scratch->memory;
}

void *dt_pool_allocate(const DtHost *host, DtPool *pool, size_t bytes);
void *dt_pool_copy(const DtHost *host, DtPool *pool, const void *source, size_t bytes);

/* Frees what was allocated since the pool was copied to `earlier`. */
void dt_pool_rewind(const DtHost *host, DtPool *pool, DtPool earlier);

/* Frees every allocation, but keeps a chunk for the next use. */
void dt_pool_clear(const DtHost *host, DtPool *pool);

#define DT_SCRATCH(host, scratch, type, count)                                                     \
    ((type *)dt_scratch(host, scratch, count, sizeof(type)))
#define DT_POOL_NEW(host, pool, type, count)                                                       \
    ((type *)dt_pool_allocate(host, pool, (count) * sizeof(type)))
