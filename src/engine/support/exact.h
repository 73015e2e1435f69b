/*
 * Sums that do not depend on the order of their terms.
 *
 * Each term is rounded to a grid so coarse that adding up is exact, and what rounding took off
 * is added up likewise on a finer grid. Of a million terms this keeps about 64 bits below the
 * largest one.
 */
#pragma once

#include <stdint.h>
#include <string.h>

/* Two large numbers. Adding one to a term and subtracting it again rounds the term to a grid. */
typedef struct DtGrid {
    double coarse;
    double fine;
} DtGrid;

typedef struct DtExactSum {
    double coarse;
    double fine;
} DtExactSum;

static inline uint64_t dt_bits_of(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

/* The greatest power of two up to `value`; 0 below the normal range. */
static inline double dt_power_of_two_below(double value)
{
    uint64_t exponent = dt_bits_of(value) & UINT64_C(0x7ff0000000000000);

    memcpy(&value, &exponent, sizeof(value));
    return value;
}

/* For at most `terms` terms, none of greater magnitude than `largest`. */
static inline DtGrid dt_grid(double terms, double largest)
{
    /* With six times the power, a term of either sign cannot change the sum's exponent. */
    double coarse = 6 * dt_power_of_two_below(terms * largest);

    return (DtGrid){coarse, 6 * dt_power_of_two_below(terms * coarse * 0x1p-53)};
}

static inline void dt_exact_add(DtExactSum *sum, DtGrid grid, double term)
{
    double rounded = (term + grid.coarse) - grid.coarse;

    sum->coarse += rounded;
    sum->fine += ((term - rounded) + grid.fine) - grid.fine;
}

static inline double dt_exact_value(DtExactSum sum)
{
    return sum.coarse + sum.fine;
}

/* Adding this leaves a number's nearest integer in the low bits. */
#define DT_ROUNDER 0x1.8p52

/* The nearest integer to a value of magnitude below 2^51, in a form that compilers vectorise. */
static inline int64_t dt_round(double value)
{
    return (int64_t)(dt_bits_of(value + DT_ROUNDER) - dt_bits_of(DT_ROUNDER));
}
