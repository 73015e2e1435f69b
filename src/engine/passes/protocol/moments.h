/*
 * The weight, mean, scatter and range of some numbers, in a form that is gathered in one pass and
 * merged across workers (Chan, Golub and LeVeque 1983). All zeroes has seen no number.
 */
#pragma once

#include "engine/support/host.h"

/* A sum that keeps what rounding took off it. */
typedef struct DtLongSum {
    double sum;
    double error;
} DtLongSum;

typedef struct DtMoments {
    uint64_t rows;
    DtLongSum weight;
    DtLongSum squares; /* about the mean */
    double origin;     /* the first number, which removes any large offset */
    double mean;       /* from the origin */
    double low;
    double high;
} DtMoments;

static inline void dt_long_sum_add(DtLongSum *total, double term)
{
    double sum = total->sum + term;
    double added = sum - total->sum;

    total->error += (total->sum - (sum - added)) + (term - added);
    total->sum = sum;
}

static inline double dt_moments_weight(const DtMoments *moments)
{
    return moments->weight.sum + moments->weight.error;
}

static inline double dt_moments_mean(const DtMoments *moments)
{
    return moments->origin + moments->mean;
}

static inline double dt_moments_squares(const DtMoments *moments)
{
    return moments->squares.sum + moments->squares.error;
}

/* The weighted sum of the numbers. */
static inline double dt_moments_total(const DtMoments *moments)
{
    return dt_moments_weight(moments) * dt_moments_mean(moments);
}

static inline void dt_moments_merge(DtMoments *moments, const DtMoments *more)
{
    if (moments->rows == 0)
        *moments = *more;
    else if (more->rows > 0) {
        double earlier_weight = dt_moments_weight(moments);
        double share = dt_moments_weight(more) / (earlier_weight + dt_moments_weight(more));
        double shift = (more->origin - moments->origin) + (more->mean - moments->mean);

        moments->rows += more->rows;
        moments->mean += shift * share;
        moments->low = DT_MIN(moments->low, more->low);
        moments->high = DT_MAX(moments->high, more->high);
        dt_long_sum_add(&moments->weight, dt_moments_weight(more));
        dt_long_sum_add(&moments->squares,
                        dt_moments_squares(more) + shift * shift * (earlier_weight * share));
    }
}

/* The weight must be positive. */
static inline void dt_moments_add(DtMoments *moments, double value, double weight)
{
    DtMoments one = {.rows = 1, .weight.sum = weight, .origin = value, .low = value, .high = value};

    dt_moments_merge(moments, &one);
}
