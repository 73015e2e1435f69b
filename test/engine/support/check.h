/*
 * Assertions. Every case runs in a process of its own, so a failure simply ends the process and
 * the tests never free their scratch memory.
 */
#pragma once

#include "engine/support/host.h"

/* A case's exit status. Anything else, such as a sanitizer's status, is a failure too. */
enum {
    CASE_PASSED = 0,
    CASE_FAILED = 1,
    CASE_UNDECIDED = 77
};

/* Zeroed memory that lasts as long as the case. */
#define SCRATCH(type, count) DT_NEW_ZEROED(scratch_host(), type, count)

const DtHost *scratch_host(void);

/* For a host's check_cancel. */
void never_cancel(const DtHost *host, void (*before_unwind)(void *), void *argument);

/* Says where the following checks are made, for the message of a failure. */
void set_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define EXPECT(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))

void expect_equal(const char *what, int64_t actual, int64_t expected);

/* Passes within `relative` x expected plus `absolute`. NaN equals NaN. */
void expect_close(const char *what, double actual, long double expected, double relative,
                  long double absolute);

/*
 * Notes that the method left a choice open, so that the engine may differ from the oracle from
 * here on. A failure then counts as undecided, until the note is withdrawn with NULL.
 */
void allow_difference(const char *reason);
