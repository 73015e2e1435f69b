/* Whether a column of integers repeats a value. All zeroes has seen none. */
#pragma once

#include "engine/support/host.h"

typedef struct DtDistinct {
    bool has_repeat;
    struct DtIntegerGroup *groups;
    size_t count;
    size_t capacity;
} DtDistinct;

/* Frees its memory at the first repeat. */
void dt_distinct_add(const DtHost *host, DtDistinct *distinct, int64 value);

/* Does what a repeat does. */
void dt_distinct_end(const DtHost *host, DtDistinct *distinct);
