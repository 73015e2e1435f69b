/* Buffered writing or reading of a stretch of one of the training's files. */
#pragma once

#include "engine/passes/protocol/source.h"

#define DT_STREAM_BYTES ((size_t)128 * 1024)

typedef struct DtStream {
    DtRowSource *source;
    DtFile file;
    uint64_t offset; /* of the next write to the file, or read from it */
    uint64_t end;    /* of what may be read */
    char *buffer;
    size_t capacity;
    size_t filled;
    size_t taken;
} DtStream;

/* The caller releases the buffer. */
DtStream dt_stream_open(const DtHost *host, DtRowSource *source, DtFile file, uint64_t offset,
                        size_t buffer_bytes);

void dt_stream_write(DtStream *stream, const void *bytes, size_t size);
void dt_stream_flush(DtStream *stream);

/* Starts reading the stretch from `start` up to `end`. */
void dt_stream_seek(DtStream *stream, uint64_t start, uint64_t end);
void dt_stream_read(DtStream *stream, void *bytes, size_t size);
