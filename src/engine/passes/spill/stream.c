#include "engine/passes/spill/stream.h"

DtStream dt_stream_open(const DtHost *host, DtRowSource *source, DtFile file, uint64_t offset,
                        size_t buffer_bytes)
{
    size_t capacity = DT_MAX(DT_MIN(buffer_bytes, DT_STREAM_BYTES), 1);

    return (DtStream){.source = source,
                      .file = file,
                      .offset = offset,
                      .buffer = DT_NEW(host, char, capacity),
                      .capacity = capacity};
}

void dt_stream_flush(DtStream *stream)
{
    if (stream->filled > 0)
        stream->source->write(stream->source, stream->file, stream->offset, stream->buffer,
                              stream->filled);
    stream->offset += stream->filled;
    stream->filled = 0;
}

void dt_stream_write(DtStream *stream, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t some = DT_MIN(size - done, stream->capacity - stream->filled);

        memcpy(stream->buffer + stream->filled, (const char *)bytes + done, some);
        stream->filled += some;
        done += some;
        if (stream->filled == stream->capacity)
            dt_stream_flush(stream);
    }
}

void dt_stream_seek(DtStream *stream, uint64_t start, uint64_t end)
{
    stream->offset = start;
    stream->end = end;
    stream->filled = 0;
    stream->taken = 0;
}

static void refill(DtStream *stream)
{
    stream->filled = DT_MIN(stream->capacity, stream->end - stream->offset);
    stream->taken = 0;
    DT_ASSERT(stream->filled > 0);
    stream->source->read(stream->source, stream->file, stream->offset, stream->buffer,
                         stream->filled);
    stream->offset += stream->filled;
}

void dt_stream_read(DtStream *stream, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (stream->taken == stream->filled)
            refill(stream);

        size_t some = DT_MIN(size - done, stream->filled - stream->taken);

        memcpy((char *)bytes + done, stream->buffer + stream->taken, some);
        stream->taken += some;
        done += some;
    }
}
