/* Thresholds that print as short decimals, without moving any row to the other side. */
#pragma once

/*
 * Rounding leaves the midpoint of 2.3 and 2.4 at 2.3499999999999996. This returns the decimal that
 * was meant, or the next double if the midpoint lies above it, so that the split reads "x < 2.35"
 * or "x <= 1.7" and that decimal keeps its side. The result is above `lower`, and at most `upper`.
 */
double dt_tidy_threshold(double midpoint, double lower, double upper);
