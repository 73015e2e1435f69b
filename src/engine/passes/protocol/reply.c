/*
 * Every worker sends a reply, so the packed form is small: it skips empty cells, and holds numbers
 * in seven bits to a byte, with each key as its distance from the one before.
 */
#include "engine/passes/protocol/reply.h"

#define MORE_BYTES 0x80U
#define CELLS_PER_CHECK 4096
#define BYTES_PER_CHECK ((size_t)16 * 1024 * 1024)

typedef struct Writer {
    char *packed; /* NULL to count only */
    size_t size;
} Writer;

typedef struct Reader {
    const DtHost *host;
    DtBytes rest;
} Reader;

void dt_refuse_pass_message(const DtHost *host)
{
    dt_fail(host, DT_ERROR_BAD_DATA,
            "Only dtree_train_table() should call this, with one release of dtree on all nodes.",
            "invalid message for a training pass");
}

/* A message of a few bytes can ask for all the memory that is allowed, which is slow to clear. */
static void *allocate_cleared(const DtHost *host, size_t count, size_t size)
{
    char *memory = dt_allocate(host, count, size);
    size_t left = count * size;

    for (; left > BYTES_PER_CHECK; left -= BYTES_PER_CHECK) {
        memset(memory + left - BYTES_PER_CHECK, 0, BYTES_PER_CHECK);
        dt_check_cancel(host);
    }
    return memset(memory, 0, left);
}

DtPassReply dt_reply_create(const DtHost *host, DtReplySize size)
{
    return (DtPassReply){
        .parts = 1,
        .size = size,
        .cells = allocate_cleared(host, size.cells, dt_cell_bytes(size.sums_width)),
        .moments = allocate_cleared(host, size.moments, sizeof(DtMoments)),
        .row_counts = allocate_cleared(host, size.row_counts, sizeof(DtRowCount)),
    };
}

void dt_reply_destroy(const DtHost *host, DtPassReply *reply)
{
    dt_release(host, reply->cells);
    dt_release(host, reply->moments);
    dt_release(host, reply->row_counts);
    dt_release(host, reply->records);
    *reply = (DtPassReply){0};
}

void *dt_reply_append(const DtHost *host, DtPassReply *reply, size_t bytes)
{
    reply->records =
        dt_reserve(host, reply->records, &reply->record_capacity, reply->record_bytes + bytes, 1);
    reply->record_bytes += bytes;
    return reply->records + reply->record_bytes - bytes;
}

static void write_bytes(Writer *writer, const void *bytes, size_t size)
{
    if (writer->packed != NULL && size > 0)
        memcpy(writer->packed + writer->size, bytes, size);
    writer->size += size;
}

static inline void write_number(Writer *writer, uint64_t number)
{
    do {
        unsigned char byte = number % MORE_BYTES + (number >= MORE_BYTES ? MORE_BYTES : 0);

        write_bytes(writer, &byte, 1);
        number /= MORE_BYTES;
    } while (number > 0);
}

static void write_cells(Writer *writer, const DtPassReply *reply)
{
    uint64_t last_key = 0;
    uint64_t empty = 0;

    for (size_t index = 0; index < reply->size.cells; index++) {
        const DtCell *cell = dt_reply_cell(reply, index);

        if (dt_cell_is_empty(cell)) {
            empty++;
            continue;
        }
        write_number(writer, empty);
        write_number(writer, ~cell->inverted_low_key - last_key);
        write_number(writer, cell->high_key - ~cell->inverted_low_key);

        /* The sign goes in the lowest bit, so that a small negative sum is short too. */
        for (uint32_t i = 0; i < reply->size.sums_width; i++)
            write_number(writer, (uint64_t)cell->sums[i] << 1 ^ (uint64_t)(cell->sums[i] >> 63));
        last_key = cell->high_key;
        empty = 0;
    }
    write_number(writer, empty);
}

/* Most of their words are small numbers. */
static void write_records(Writer *writer, const DtPassReply *reply)
{
    write_number(writer, reply->record_bytes);
    for (size_t done = 0; done < reply->record_bytes; done += sizeof(uint64_t)) {
        uint64_t word = 0;

        memcpy(&word, reply->records + done, DT_MIN(sizeof(word), reply->record_bytes - done));
        write_number(writer, word);
    }
}

size_t dt_reply_pack(const DtPassReply *reply, char *packed)
{
    Writer writer = {.size = 0};

    writer.packed = packed;
    write_number(&writer, reply->parts);
    write_bytes(&writer, &reply->size, sizeof(reply->size));
    write_cells(&writer, reply);
    for (const DtMoments *each = reply->moments; each < reply->moments + reply->size.moments;
         each++) {
        write_number(&writer, each->rows > 0);
        write_bytes(&writer, each, each->rows > 0 ? sizeof(*each) : 0);
    }
    write_bytes(&writer, reply->row_counts, reply->size.row_counts * sizeof(DtRowCount));
    write_records(&writer, reply);
    return writer.size;
}

static inline void read_bytes(Reader *reader, void *bytes, size_t size)
{
    if (size > reader->rest.size)
        dt_refuse_pass_message(reader->host);
    memcpy(bytes, reader->rest.start, size);
    reader->rest.start += size;
    reader->rest.size -= size;
}

static inline uint64_t read_number(Reader *reader)
{
    unsigned char byte = MORE_BYTES;
    uint64_t number = 0;

    for (int shift = 0; byte >= MORE_BYTES && shift < 64; shift += 7) {
        read_bytes(reader, &byte, 1);
        number |= (uint64_t)(byte % MORE_BYTES) << shift;
    }
    return number;
}

static void merge_cells(Reader *reader, DtPassReply *reply)
{
    uint64_t last_key = 0;

    for (uint64_t index = 0, merged = 1;; index++, merged++) {
        uint64_t empty = read_number(reader);

        if (empty > reply->size.cells - index)
            dt_refuse_pass_message(reader->host);
        index += empty;
        if (index == reply->size.cells)
            return;

        DtCell *cell = dt_reply_cell(reply, index);
        uint64_t low_key = last_key + read_number(reader);

        last_key = low_key + read_number(reader);
        dt_cell_widen(cell, low_key, last_key);
        for (uint32_t i = 0; i < reply->size.sums_width; i++) {
            uint64_t folded = read_number(reader);

            cell->sums[i] = (int64_t)((uint64_t)cell->sums[i] + (folded >> 1 ^ -(folded & 1)));
        }
        if (merged % CELLS_PER_CHECK == 0)
            dt_check_cancel(reader->host);
    }
}

static void merge_records(Reader *reader, DtPassReply *reply)
{
    uint64_t bytes = read_number(reader);

    if (bytes / sizeof(uint64_t) > reader->rest.size)
        dt_refuse_pass_message(reader->host);

    char *records = dt_reply_append(reader->host, reply, bytes);

    for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
        uint64_t word = read_number(reader);

        memcpy(records + done, &word, DT_MIN(sizeof(word), bytes - done));
        if (done % (CELLS_PER_CHECK * sizeof(uint64_t)) == 0)
            dt_check_cancel(reader->host);
    }
}

void dt_reply_merge(const DtHost *host, DtPassReply *reply, DtBytes packed)
{
    Reader reader = {host, packed};
    uint64_t earlier_parts = reply->parts;
    uint64_t parts = read_number(&reader);
    DtReplySize size;

    read_bytes(&reader, &size, sizeof(size));
    if (earlier_parts == 0)
        *reply = dt_reply_create(host, size);
    if (parts == 0 || parts > UINT32_MAX - earlier_parts ||
        memcmp(&size, &reply->size, sizeof(size)) != 0)
        dt_refuse_pass_message(host);
    reply->parts = earlier_parts + parts;

    merge_cells(&reader, reply);
    for (uint32_t i = 0; i < size.moments; i++) {
        DtMoments more = {0};

        if (read_number(&reader) != 0)
            read_bytes(&reader, &more, sizeof(more));
        dt_moments_merge(&reply->moments[i], &more);
        dt_check_cancel_at(host, i);
    }
    for (uint32_t i = 0; i < size.row_counts; i++) {
        DtRowCount more;

        read_bytes(&reader, &more, sizeof(more));
        reply->row_counts[i].rows += more.rows;
        reply->row_counts[i].checksum += more.checksum;
        dt_check_cancel_at(host, i);
    }
    merge_records(&reader, reply);
    if (reader.rest.size > 0)
        dt_refuse_pass_message(host);
}
