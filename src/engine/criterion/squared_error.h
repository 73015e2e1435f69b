/*
 * Squared error, the criterion of regression. With weights L and R on the two sides, a split gains
 *
 *   L R / (L + R) x the squared distance between the sides' means.
 */
#pragma once

#include "engine/criterion/candidate.h"

/* Targets are added up in this many interleaved sums, so that every CPU rounds alike. */
#define DT_LANES 8

/* Makes up for the rounding of a few operations. */
#define DT_ROUND_UP (1 + 0x1p-50)

/* The sum of squares about the mean, rounded up. */
static DT_INLINE double dt_squared_error(DtSumsLayout layout, const DtQuantizer *quantizer,
                                         const int64_t *sums)
{
    double squares = (double)sums[layout.outputs + 2] / quantizer->square_scale;
    double of_means = 0;

    for (int32_t output = 0; output < layout.outputs; output++)
        of_means += (double)sums[output] * (double)sums[output];
    return DT_MAX(squares * DT_ROUND_UP - of_means / (double)dt_sums_weight(layout, sums), 0);
}

/* The difference between the sides' means of one output, times L R, which saves dividing. */
static DT_INLINE double dt_contrast(const DtCandidate *candidate, int32_t output)
{
    return (double)candidate->left[output] * (double)dt_right_weight(candidate) -
           (double)(candidate->total[output] - candidate->left[output]) *
               (double)candidate->left_weight;
}

/* L R (L + R), which turns squared contrasts into a gain. */
static DT_INLINE double dt_contrast_divisor(const DtCandidate *candidate)
{
    return (double)candidate->left_weight * (double)dt_right_weight(candidate) *
           (double)candidate->total_weight;
}

static DT_INLINE double dt_squared_error_gain(DtSumsLayout layout, const DtCandidate *candidate)
{
    double lanes[DT_LANES] = {0};

    if (layout.outputs == 1)
        return dt_contrast(candidate, 0) * dt_contrast(candidate, 0) /
               dt_contrast_divisor(candidate);
    for (int32_t first = 0; first < layout.outputs; first += DT_LANES) {
        for (int32_t lane = 0; lane < DT_LANES; lane++) {
            double contrast =
                first + lane < layout.outputs ? dt_contrast(candidate, first + lane) : 0;

            lanes[lane] += contrast * contrast;
        }
    }
    return (((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
            ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))) /
           dt_contrast_divisor(candidate);
}

/*
 * (sqrt(ends) + sqrt(stray x the bin's own squared error))^2, as the engine's README derives it.
 * `left` and `right` are the weights beside the bin, and `least_product` is its m. The arguments
 * are as in dt_gain_bound.
 */
static DT_INLINE double dt_squared_error_bound(const DtCandidate *after, int64_t bin_weight,
                                               double bin_error, double ends)
{
    double total = (double)after->total_weight;
    double weight = (double)bin_weight;
    double left = (double)(after->left_weight - bin_weight);
    double right = (double)dt_right_weight(after);
    double least_product = DT_MIN(left * (right + weight), (left + weight) * right);
    double stray = weight * total / DT_MAX(4 * least_product, weight * total);
    double root = sqrt(DT_MAX(ends, 0)) + sqrt(stray * bin_error);

    return root * root;
}
