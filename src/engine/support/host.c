#include "engine/support/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *dt_allocate(const DtHost *host, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        dt_fail(host, DT_ERROR_OUT_OF_MEMORY, NULL, "out of memory");
    return host->allocate(host, bytes);
}

void *dt_allocate_zeroed(const DtHost *host, size_t count, size_t size)
{
    return memset(dt_allocate(host, count, size), 0, count * size);
}

void dt_release(const DtHost *host, void *memory)
{
    if (memory != NULL)
        host->release(host, memory);
}

void *dt_reserve(const DtHost *host, void *items, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity && items != NULL)
        return items;

    size_t larger = DT_MAX(needed, *capacity + *capacity / 2 + 8);
    void *moved = dt_allocate(host, larger, size);

    if (items != NULL)
        memcpy(moved, items, *capacity * size);
    dt_release(host, items);
    *capacity = larger;
    return moved;
}

void dt_fail(const DtHost *host, DtErrorKind kind, const char *hint, const char *format, ...)
{
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    host->fail(host, kind, message, hint);
    abort();
}
