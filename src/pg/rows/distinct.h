/* Counts how often a column of integers repeats a value. Starts as all zeroes. */
#pragma once

#include "engine/support/host.h"

typedef struct DtDistinct {
    int64 repeats; /* the values that were seen before; a lower bound once it is stopped */
    bool is_stopped;
    struct DtIntegerGroup *groups;
    size_t count;
    size_t capacity;
} DtDistinct;

void dt_distinct_add(const DtHost *host, DtDistinct *distinct, int64 value);

/* Frees its memory, and ignores all further values. */
void dt_distinct_stop(const DtHost *host, DtDistinct *distinct);
