/*
 * The targets' statistics, in three sweeps over a node's rows: the range, which sets the grid of an
 * exact sum; the mean; and the squares about it. Each set of kernels compiles this for its own CPU.
 */
#pragma once

#include "engine/data/node_stats.h"

#define PREFETCH_TARGET_ROWS 8

typedef enum Sweep {
    RANGE,
    SUM,
    SQUARES
} Sweep;

/* The work space of every target, or of the only one in a copy that can stay in registers. */
typedef struct TargetSums {
    double *restrict lows;
    double *restrict highs;
    DtExactSum *restrict sums;
    const DtGrid *restrict grids;
    const double *restrict origins;
    const double *restrict means; /* still measured from the origins */
} TargetSums;

static DT_INLINE void add_targets(TargetSums to, const DtData *shared, const uint32_t *rows,
                                  uint32_t count, Sweep sweep, int32_t targets)
{
    DtData data = *shared;
    const double *first_block = data.targets.blocks[0];

    for (uint32_t i = 0; i < count; i++) {
        const double *restrict values =
            targets == 1 ? first_block + rows[i] : dt_data_targets(&data, rows[i]);
        double weight = sweep == RANGE ? 1 : dt_data_weight(&data, rows[i]);

        if (targets > 1 && i + PREFETCH_TARGET_ROWS < count)
            dt_data_prefetch_targets(&data, rows[i + PREFETCH_TARGET_ROWS]);
        for (int32_t t = 0; t < targets; t++) {
            if (sweep == RANGE) {
                to.lows[t] = DT_MIN(to.lows[t], values[t]);
                to.highs[t] = DT_MAX(to.highs[t], values[t]);
            } else if (sweep == SUM) {
                dt_exact_add(&to.sums[t], to.grids[t], weight * (values[t] - to.origins[t]));
            } else {
                double deviation = (values[t] - to.origins[t]) - to.means[t];

                dt_exact_add(&to.sums[t], to.grids[t], weight * (deviation * deviation));
            }
        }
    }
}

static DT_INLINE void add_one_target(TargetSums to, const DtData *data, const uint32_t *rows,
                                     uint32_t count, Sweep sweep)
{
    double low = *to.lows;
    double high = *to.highs;
    DtExactSum sum = *to.sums;

    add_targets((TargetSums){&low, &high, &sum, to.grids, to.origins, to.means}, data, rows, count,
                sweep, 1);
    *to.lows = low;
    *to.highs = high;
    *to.sums = sum;
}

static DT_INLINE void sweep_rows(const DtHost *host, DtNodeStats *stats, const DtData *data,
                                 const uint32_t *rows, uint32_t count, Sweep sweep)
{
    uint32_t step = dt_rows_per_check((size_t)data->target_count);
    TargetSums to = {stats->lows,  stats->highs,   stats->sums,
                     stats->grids, stats->origins, stats->means};

    for (uint32_t first = 0; first < count; first += step) {
        uint32_t some = DT_MIN(step, count - first);

        if (data->target_count == 1)
            add_one_target(to, data, rows + first, some, sweep);
        else
            add_targets(to, data, rows + first, some, sweep, data->target_count);
        dt_check_cancel(host);
    }
}

static DT_INLINE void target_stats(const DtHost *host, DtNodeStats *stats, const DtData *data,
                                   const uint32_t *rows, uint32_t count)
{
    int32_t targets = data->target_count;

    for (int32_t t = 0; t < targets; t++) {
        stats->lows[t] = INFINITY;
        stats->highs[t] = -INFINITY;
    }
    sweep_rows(host, stats, data, rows, count, RANGE);

    /* Measuring from the value nearest zero removes an offset and adds no error of its own. */
    for (int32_t t = 0; t < targets; t++) {
        double range = stats->highs[t] - stats->lows[t];

        stats->origins[t] = DT_MIN(DT_MAX(stats->lows[t], 0), stats->highs[t]);
        stats->grids[t] = dt_grid(count, stats->max_weight * range);
        stats->sums[t] = (DtExactSum){0};
    }
    sweep_rows(host, stats, data, rows, count, SUM);

    for (int32_t t = 0; t < targets; t++) {
        double range = stats->highs[t] - stats->lows[t];

        stats->means[t] = dt_exact_value(stats->sums[t]) / stats->weight;
        stats->grids[t] = dt_grid(count, stats->max_weight * range * range);
        stats->sums[t] = (DtExactSum){0};
    }
    sweep_rows(host, stats, data, rows, count, SQUARES);

    for (int32_t t = 0; t < targets; t++) {
        stats->means[t] += stats->origins[t];
        stats->squares[t] = dt_exact_value(stats->sums[t]);
    }
}
