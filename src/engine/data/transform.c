/* The transforms of a row's targets that need no other row. */
#include "engine/data/input.h"

#include <math.h>

static void divide_by_length(double *targets, uint32_t count, double largest)
{
    /* Scaling by a power of two is exact, and keeps the squares from vanishing. */
    int exponent = ilogb(largest);
    double squares = 0;

    for (uint32_t i = 0; i < count; i++) {
        targets[i] = ldexp(targets[i], -exponent);
        squares += targets[i] * targets[i];
    }

    double length = sqrt(squares);

    for (uint32_t i = 0; i < count; i++)
        targets[i] /= length;
}

static void divide_by_total(const DtHost *host, double *targets, const char *const *names,
                            uint32_t count)
{
    double total = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (targets[i] < 0)
            dt_fail(host, DT_ERROR_BAD_DATA,
                    "The transforms \"hellinger\" and \"profile\" take shares of a row's total.",
                    "cannot transform the negative value %g of target \"%s\"", targets[i],
                    names[i]);
        total += targets[i];
    }
    for (uint32_t i = 0; i < count; i++)
        targets[i] /= total;
}

void dt_transform_row(const DtHost *host, DtTransform transform, double *targets,
                      const char *const *names, uint32_t count)
{
    double largest = 0;

    if (transform == DT_TRANSFORM_NONE || transform == DT_TRANSFORM_STANDARDIZE)
        return;

    for (uint32_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(targets[i]));
    if (largest == 0)
        dt_fail(host, DT_ERROR_BAD_DATA, "Leave such rows out with a WHERE clause.",
                "cannot transform a row whose targets are all zero");

    if (transform == DT_TRANSFORM_CHORD)
        divide_by_length(targets, count, largest);
    else
        divide_by_total(host, targets, names, count);

    if (transform == DT_TRANSFORM_HELLINGER) {
        for (uint32_t i = 0; i < count; i++)
            targets[i] = sqrt(targets[i]);
    }
}
