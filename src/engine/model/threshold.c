#include "engine/model/threshold.h"

#include <float.h>
#include <math.h>

/* Scaled to at least this, a number has 13 digits before the point. */
#define THIRTEEN_DIGITS 1e12

/* The last power of ten that a double holds exactly. */
#define LAST_EXACT_POWER 1e22

double dt_tidy_threshold(double midpoint, double lower, double upper)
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
