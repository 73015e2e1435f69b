/* Finding which of a feature's ranges holds a value. Most lie in none, and are quickly rejected. */
#pragma once

#include "engine/passes/protocol/request.h"

/* Even steps from the lowest range to the highest, each marked if a range touches it. */
typedef struct DtRangeFilter {
    double low;
    double steps_per_unit;
    double last_step;
    const uint8_t *marks;
    const DtRange *ranges;
    uint32_t range_count;
    uint32_t feature;
} DtRangeFilter;

/* One for each DtFeatureRanges, in one allocation. */
DtRangeFilter *dt_range_filters_create(const DtHost *host, const DtPassRequest *request);

/* Never falls as the value rises. */
static inline size_t dt_range_filter_step(const DtRangeFilter *filter, double value)
{
    double step = (value - filter->low) * filter->steps_per_unit + 1;

    step = step > 0 ? step : 0;
    return (size_t)(int64_t)(step < filter->last_step ? step : filter->last_step);
}

/* NULL if the value is in none. */
static inline const DtRange *dt_find_range(const DtRangeFilter *filter, double value)
{
    const DtRange *range = filter->ranges;

    if (!filter->marks[dt_range_filter_step(filter, value)])
        return NULL;
    for (uint32_t count = filter->range_count; count > 1; count -= count / 2)
        range += value >= range[count / 2].low ? count / 2 : 0;
    return value >= range->low && value <= range->high ? range : NULL;
}

/* For a range with cells, and a value in it. */
uint32_t dt_cell_in_range(const DtRange *range, double value);
