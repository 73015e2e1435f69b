#include <string.h>

#include "pg/rows/text_pool.h"

#define MIN_CHUNK_BYTES ((size_t)64)
#define MAX_CHUNK_BYTES ((size_t)4 * 1024 * 1024)

typedef struct DtTextChunk {
    struct DtTextChunk *older;
    char bytes[];
} Chunk;

const char *dt_text_pool_add(const DtHost *host, DtTextPool *pool, const char *text, size_t length)
{
    if (length >= pool->free) {
        size_t bytes = DT_MIN(pool->bytes / 4 + MIN_CHUNK_BYTES, MAX_CHUNK_BYTES) + length;
        Chunk *chunk = dt_allocate(host, 1, sizeof(Chunk) + bytes);

        chunk->older = pool->newest;
        *pool = (DtTextPool){chunk, bytes, pool->bytes + bytes};
    }
    pool->free -= length + 1;

    char *copy = pool->newest->bytes + pool->free;

    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void dt_text_pool_clear(const DtHost *host, DtTextPool *pool)
{
    while (pool->newest != NULL) {
        Chunk *chunk = pool->newest;

        pool->newest = chunk->older;
        dt_release(host, chunk);
    }
    *pool = (DtTextPool){0};
}
