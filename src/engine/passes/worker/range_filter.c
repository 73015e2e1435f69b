#include "engine/passes/worker/range_filter.h"

#define STEPS_PER_RANGE 16
#define MOST_STEPS 4096

/* One more step on each side takes the values beyond the ranges. */
static size_t step_count(const DtFeatureRanges *probe)
{
    return DT_MIN((size_t)probe->ranges.count * STEPS_PER_RANGE, MOST_STEPS) + 3;
}

static DtRangeFilter make_sieve(const DtHost *host, const DtFeatureRanges *probe,
                                const DtRange *ranges, uint8_t *marks)
{
    size_t steps = step_count(probe);
    double rate = (double)(steps - 3) / (ranges[probe->ranges.count - 1].high - ranges[0].low);
    DtRangeFilter sieve = {ranges[0].low,       rate,          (double)(steps - 1), marks, ranges,
                           probe->ranges.count, probe->feature};

    /* Infinite or all but equal ends leave nothing to sift by. */
    if (!(rate > 0 && isfinite(rate)))
        sieve.last_step = 0;
    for (const DtRange *range = ranges; range < ranges + probe->ranges.count; range++) {
        for (size_t step = dt_range_filter_step(&sieve, range->low);
             step <= dt_range_filter_step(&sieve, range->high); step++)
            marks[step] = true;
        dt_check_cancel_at(host, (size_t)(range - ranges));
    }
    return sieve;
}

DtRangeFilter *dt_range_filters_create(const DtHost *host, const DtPassRequest *request)
{
    const DtFeatureRanges *probes = request->lists[DT_FEATURE_RANGES];
    const DtRange *ranges = request->lists[DT_RANGES];
    uint32_t count = request->head.counts[DT_FEATURE_RANGES];
    size_t bytes = count * sizeof(DtRangeFilter);

    for (uint32_t i = 0; i < count; i++)
        bytes += step_count(&probes[i]);

    DtRangeFilter *sieves = dt_allocate_zeroed(host, 1, bytes);
    uint8_t *marks = (uint8_t *)(sieves + count);

    for (uint32_t i = 0; i < count; i++) {
        sieves[i] = make_sieve(host, &probes[i], ranges + probes[i].ranges.start, marks);
        marks += step_count(&probes[i]);
        dt_check_cancel(host);
    }
    return sieves;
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
