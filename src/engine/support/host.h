/*
 * What the engine and the renderers need from the program around them: memory, errors and
 * cancellation. Errors do not return, and the host frees what was allocated before them.
 */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* States what no input can make false. Only the builds for tests check it. */
#ifdef DT_ASSERTIONS
#define DT_ASSERT(condition) assert(condition)
#else
#define DT_ASSERT(condition) ((void)sizeof(condition))
#endif

typedef enum DtErrorKind {
    DT_ERROR_OUT_OF_MEMORY, /* the system has no more */
    DT_ERROR_MEMORY_BUDGET, /* the DtBudget has no more */
    DT_ERROR_LIMIT,         /* past a limit in limits.h */
    DT_ERROR_PASSES,        /* possible only with the rows in memory, or with more of it */
    DT_ERROR_BAD_OPTION,
    DT_ERROR_BAD_DATA,
    DT_ERROR_BAD_MODEL
} DtErrorKind;

typedef struct DtHost DtHost;

struct DtHost {
    /* Returns uninitialised memory aligned for a double, or fails. */
    void *(*allocate)(const DtHost *host, size_t bytes);
    void (*release)(const DtHost *host, void *memory);

    /* Does not return. Both texts are UTF-8; `hint` may be NULL. */
    void (*fail)(const DtHost *host, DtErrorKind kind, const char *message, const char *hint);

    /*
     * Returns unless the work is cancelled. If it is, calls `before_unwind` (when not NULL) while
     * the caller's stack is still whole, so that threads can be joined.
     */
    void (*check_cancel)(const DtHost *host, void (*before_unwind)(void *), void *argument);
};

void *dt_allocate(const DtHost *host, size_t count, size_t size);
void *dt_allocate_zeroed(const DtHost *host, size_t count, size_t size);

/* Accepts NULL. */
void dt_release(const DtHost *host, void *memory);

/* Returns `items`, moved if need be, with room for `needed`; the old contents are kept. */
void *dt_reserve(const DtHost *host, void *items, size_t *capacity, size_t needed, size_t size);

_Noreturn void dt_fail(const DtHost *host, DtErrorKind kind, const char *hint, const char *format,
                       ...) __attribute__((format(printf, 4, 5)));

static inline void dt_check_cancel(const DtHost *host)
{
    host->check_cancel(host, NULL, NULL);
}

/* Checks for cancellation at every 4,096th step of a loop. */
static inline void dt_check_cancel_at(const DtHost *host, size_t step)
{
    if (step % 4096 == 4095)
        dt_check_cancel(host);
}

#define DT_NEW(host, type, count) ((type *)dt_allocate(host, count, sizeof(type)))
#define DT_NEW_ZEROED(host, type, count) ((type *)dt_allocate_zeroed(host, count, sizeof(type)))

#define DT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define DT_MAX(a, b) ((a) > (b) ? (a) : (b))
