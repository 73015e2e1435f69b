/* Thresholds that print as short decimals, without moving any row to the other side. */
#include <float.h>

#include "engine/split/search.h"

/* Scaled to at least this, a number has 13 digits before the point. */
#define THIRTEEN_DIGITS 1e12

/* The last power of ten that a double holds exactly. */
#define LAST_EXACT_POWER 1e22

/*
 * Rounding leaves the midpoint of 2.3 and 2.4 at 2.3499999999999996. This returns the decimal that
 * was meant, or the next double if the midpoint lies above it, so that the split reads "x < 2.35"
 * or "x <= 1.7" and that decimal keeps its side.
 */
static double tidy_threshold(double midpoint, double lower, double upper)
{
    double magnitude = fmax(fabs(lower), fabs(upper));
    double power = 1;

    if (magnitude >= THIRTEEN_DIGITS)
        return midpoint;
    while (magnitude * power < THIRTEEN_DIGITS && power < LAST_EXACT_POWER)
        power *= 10;

    /* The quotient of two exact numbers is the double nearest to the decimal. */
    double decimal = rint(midpoint * power) / power + 0.0;
    double tidy = decimal >= midpoint ? decimal : nextafter(decimal, INFINITY);

    if (fabs(decimal - midpoint) > magnitude * DBL_EPSILON || tidy <= lower || tidy > upper)
        return midpoint;
    return tidy;
}

double dt_threshold_between(double lower, double upper)
{
    double middle = isfinite(lower + upper) ? (lower + upper) / 2 : lower / 2 + upper / 2;

    /* Adding zero turns -0 into 0, so that the order of the two cannot show. */
    return (middle > lower ? tidy_threshold(middle, lower, upper) : upper) + 0.0;
}
