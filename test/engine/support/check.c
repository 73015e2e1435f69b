#include "check.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/support/arena.h"

static char context[256];
static const char *open_choice;

static void fail_scratch(const DtHost *host, DtErrorKind kind, const char *message,
                         const char *hint)
{
    fail("scratch memory: %s", message);
}

void never_cancel(const DtHost *host, void (*before_unwind)(void *), void *argument)
{
}

const DtHost *scratch_host(void)
{
    static const DtHost parent = {.fail = fail_scratch, .check_cancel = never_cancel};
    static DtBudget budget = {.limit = SIZE_MAX};
    static DtArena arena;

    if (arena.parent == NULL)
        dt_arena_init(&arena, &parent, &budget);
    return &arena.host;
}

void set_context(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;

    if (open_choice != NULL && getenv("SHOW_UNDECIDED") == NULL)
        _exit(CASE_UNDECIDED);

    printf("  %s%s", context, context[0] != '\0' ? ": " : "");
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    if (open_choice != NULL)
        printf("  undecided, after %s\n", open_choice);
    (void)fflush(stdout);
    _exit(open_choice != NULL ? CASE_UNDECIDED : CASE_FAILED);
}

void expect_equal(const char *what, int64_t actual, int64_t expected)
{
    EXPECT(actual == expected, "%s is %" PRId64 ", expected %" PRId64, what, actual, expected);
}

void expect_close(const char *what, double actual, long double expected, double relative,
                  long double absolute)
{
    if (actual == expected || (isnan(actual) && isnan(expected)))
        return;
    EXPECT(isfinite(expected) && fabsl(actual - expected) <= relative * fabsl(expected) + absolute,
           "%s is %.17g, expected %.17Lg", what, actual, expected);
}

void allow_difference(const char *reason)
{
    open_choice = reason;
}
