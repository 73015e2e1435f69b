/* Choosing what a report has room for: the greatest values first, and the earliest of equals. */
#pragma once

#include "engine/support/host.h"

typedef struct DtRanked {
    double value;
    int32_t index;
} DtRanked;

/* Ranks them all. NaN counts as 0. */
DtRanked *dt_rank(const DtHost *host, const double *values, size_t count);

/* Adds an item to the `count` ranked ones in `top`, keeping at most `room`. Returns their count. */
int dt_keep_top(DtRanked *top, int count, int room, DtRanked item);
