/* The factors for classes and targets that follow from the statistics of all rows. */
#include "engine/data/node_stats.h"

#include <math.h>

#include "engine/support/limits.h"

/* The weight of a class with less of the total than this is not known well enough to divide by. */
#define MIN_BALANCED_SHARE 1e-15

const double *dt_balancing_weights(const DtHost *host, const DtNodeStats *all)
{
    double *weights = DT_NEW(host, double, all->class_count);

    for (int32_t label = 0; label < all->class_count; label++) {
        if (all->class_weights[label] < MIN_BALANCED_SHARE * all->weight)
            dt_fail(host, DT_ERROR_BAD_DATA, "Give that class's rows larger weights.",
                    "cannot balance a class that has less than %g of the total weight",
                    MIN_BALANCED_SHARE);
        weights[label] = all->weight / (all->class_count * all->class_weights[label]);
    }
    return weights;
}

double *dt_unit_scales(const DtHost *host, uint32_t count)
{
    double *scales = DT_NEW(host, double, count);

    for (uint32_t target = 0; target < count; target++)
        scales[target] = 1;
    return scales;
}

static void refuse_tiny_ranges(const DtHost *host, const DtSchema *schema, const DtNodeStats *all)
{
    for (uint32_t target = 0; target < schema->target_count; target++) {
        double range = all->highs[target] - all->lows[target];

        if (range > 0 && range < DT_MIN_TARGET_RANGE)
            dt_fail(host, DT_ERROR_BAD_DATA, "Multiply it by a large number.",
                    "target \"%s\" varies by less than %g", schema->targets[target].name,
                    DT_MIN_TARGET_RANGE);
    }
}

const double *dt_target_scales(const DtHost *host, const DtSchema *schema, const DtNodeStats *all)
{
    double *scales = dt_unit_scales(host, schema->target_count);

    refuse_tiny_ranges(host, schema, all);
    for (uint32_t target = 0; target < schema->target_count; target++) {
        if (schema->transform == DT_TRANSFORM_STANDARDIZE && all->squares[target] > 0)
            scales[target] = sqrt(all->weight / all->squares[target]);
    }
    return scales;
}
