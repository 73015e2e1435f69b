/* What some rows answer to a request. Replies merge without knowing what was asked. */
#pragma once

#include "engine/passes/protocol/moments.h"
#include "engine/support/sort.h"

typedef struct DtBytes {
    const char *start;
    size_t size;
} DtBytes;

/*
 * The sums of some rows, and the sort keys of their least and greatest values. The low key is
 * inverted, so that merging takes the maximum of both and all zeroes is an empty cell.
 */
typedef struct DtCell {
    uint64_t inverted_low_key;
    uint64_t high_key;
    int64_t sums[];
} DtCell;

/* Enough to tell that two passes saw the same rows. */
typedef struct DtRowCount {
    uint64_t rows;
    uint64_t checksum;
} DtRowCount;

typedef struct DtReplySize {
    uint32_t sums_width;
    uint32_t cells;
    uint32_t moments;
    uint32_t row_counts;
} DtReplySize;

/* All zeroes is where merging starts.  */
typedef struct DtPassReply {
    uint64_t parts; /* the replies that were merged into it */
    DtReplySize size;
    char *cells;
    DtMoments *moments;
    DtRowCount *row_counts;

    /* Records, which merging puts end to end. */
    char *records;
    size_t record_bytes;
    size_t record_capacity;
} DtPassReply;

/* One part, which has seen no row. */
DtPassReply dt_reply_create(const DtHost *host, DtReplySize size);
void dt_reply_destroy(const DtHost *host, DtPassReply *reply);

/* Returns room for more records. */
void *dt_reply_append(const DtHost *host, DtPassReply *reply, size_t bytes);

/* Returns the packed size, and writes the bytes unless `packed` is NULL. */
size_t dt_reply_pack(const DtPassReply *reply, char *packed);

/* Takes bytes from any source, and fails unless they are a reply of the same size. */
void dt_reply_merge(const DtHost *host, DtPassReply *reply, DtBytes packed);

_Noreturn void dt_refuse_pass_message(const DtHost *host);

static inline size_t dt_cell_bytes(size_t sums_width)
{
    return sizeof(DtCell) + sums_width * sizeof(int64_t);
}

static inline DtCell *dt_reply_cell(const DtPassReply *reply, size_t index)
{
    return (DtCell *)(reply->cells + index * dt_cell_bytes(reply->size.sums_width));
}

static inline bool dt_cell_is_empty(const DtCell *cell)
{
    return cell->high_key == 0;
}

static inline void dt_cell_widen(DtCell *cell, uint64_t low_key, uint64_t high_key)
{
    cell->inverted_low_key = DT_MAX(cell->inverted_low_key, ~low_key);
    cell->high_key = DT_MAX(cell->high_key, high_key);
}
