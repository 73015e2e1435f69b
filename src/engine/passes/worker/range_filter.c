#include "engine/passes/worker/range_filter.h"

#define STEPS_PER_RANGE 16
#define MOST_STEPS 4096

/* One more step on each side takes the values beyond the ranges. */
static size_t step_count(const DtFeatureRanges *of_feature)
{
    return DT_MIN((size_t)of_feature->ranges.count * STEPS_PER_RANGE, MOST_STEPS) + 3;
}

static DtRangeFilter make_filter(const DtHost *host, const DtFeatureRanges *of_feature,
                                 const DtRange *ranges, uint8_t *marks)
{
    size_t steps = step_count(of_feature);
    double rate = (double)(steps - 3) / (ranges[of_feature->ranges.count - 1].high - ranges[0].low);
    DtRangeFilter filter = {
        ranges[0].low,      rate, (double)(steps - 1), marks, ranges, of_feature->ranges.count,
        of_feature->feature};

    /* Infinite or all but equal ends make no steps, so every value passes. */
    if (!(rate > 0 && isfinite(rate)))
        filter.last_step = 0;
    for (const DtRange *range = ranges; range < ranges + of_feature->ranges.count; range++) {
        for (size_t step = dt_range_filter_step(&filter, range->low);
             step <= dt_range_filter_step(&filter, range->high); step++)
            marks[step] = true;
        dt_check_cancel_at(host, (size_t)(range - ranges));
    }
    return filter;
}

DtRangeFilter *dt_range_filters_create(const DtHost *host, const DtPassRequest *request)
{
    const DtFeatureRanges *feature_ranges = request->lists[DT_FEATURE_RANGES];
    const DtRange *ranges = request->lists[DT_RANGES];
    uint32_t count = request->head.counts[DT_FEATURE_RANGES];
    size_t bytes = count * sizeof(DtRangeFilter);

    for (uint32_t i = 0; i < count; i++)
        bytes += step_count(&feature_ranges[i]);

    DtRangeFilter *filters = dt_allocate_zeroed(host, 1, bytes);
    uint8_t *marks = (uint8_t *)(filters + count);

    for (uint32_t i = 0; i < count; i++) {
        filters[i] =
            make_filter(host, &feature_ranges[i], ranges + feature_ranges[i].ranges.start, marks);
        marks += step_count(&feature_ranges[i]);
        dt_check_cancel(host);
    }
    return filters;
}

uint32_t dt_cell_in_range(const DtRange *range, double value)
{
    uint32_t last = range->cells.count - 1;
    uint64_t low_key = dt_sort_key(range->low);

    if (range->cells_per_unit > 0) {
        double place = (value - range->low) * range->cells_per_unit;

        return range->cells.start + (place < last ? (uint32_t)place : last);
    }

    uint64_t keys_per_cell = (dt_sort_key(range->high) - low_key) / range->cells.count + 1;
    uint64_t place = (dt_sort_key(value) - low_key) / keys_per_cell;

    return range->cells.start + (uint32_t)DT_MIN(place, last);
}
