/*
 * The Gini index, the default criterion of classification. Weight x Gini is the squared error of
 * the classes' indicators, so the bound of squared error holds for it too.
 *
 * It is computed from the pairs of rows that differ in class: 1 less the squared shares would lose
 * its digits in a nearly pure node.
 */
#pragma once

#include "engine/criterion/squared_error.h"

/* Weight x Gini. */
static DT_INLINE double dt_gini(DtSumsLayout layout, const int64_t *sums)
{
    double unlike_pairs = 0;
    int64_t before = 0;

    for (int32_t output = 0; output < layout.outputs; output++) {
        unlike_pairs += (double)before * (double)sums[output];
        before += sums[output];
    }
    return 2 * unlike_pairs / (double)before;
}

static DT_INLINE void dt_squares_add(DtSumsLayout layout, DtSquares *squares, int64_t a, int64_t b)
{
    if (layout.weighted)
        squares->of_weights += (__int128)a * b;
    else
        squares->of_counts += a * b;
}

/* Weight squared x Gini of one side. The two halves convert much faster than 128 bits would. */
static DT_INLINE double dt_unlike_pairs(DtSumsLayout layout, int64_t weight, DtSquares squares)
{
    if (!layout.weighted)
        return (double)(weight * weight - squares.of_counts);

    __int128 pairs = (__int128)weight * weight - squares.of_weights;

    return (double)(int64_t)(pairs >> 62) * 0x1p62 +
           (double)(int64_t)(pairs & (((__int128)1 << 62) - 1));
}

/* With over two classes, the candidate keeps each side's sum of squared class sums. */
static DT_INLINE void dt_gini_start(DtSumsLayout layout, DtCandidate *candidate)
{
    if (layout.outputs <= 2)
        return;
    for (int32_t output = 0; output < layout.outputs; output++)
        dt_squares_add(layout, &candidate->right_squares, candidate->total[output],
                       candidate->total[output]);
    candidate->total_impurity =
        dt_unlike_pairs(layout, candidate->total_weight, candidate->right_squares) /
        (double)candidate->total_weight;
}

static DT_INLINE void dt_gini_move(DtSumsLayout layout, DtCandidate *candidate, int32_t output,
                                   int64_t amount)
{
    if (layout.outputs <= 2)
        return;

    int64_t left = candidate->left[output];
    int64_t right = candidate->total[output] - left;

    dt_squares_add(layout, &candidate->left_squares, amount, left + (left + amount));
    dt_squares_add(layout, &candidate->right_squares, -amount, right + (right - amount));
}

static DT_INLINE double dt_gini_gain(DtSumsLayout layout, const DtCandidate *candidate)
{
    int64_t left = candidate->left_weight;
    int64_t right = dt_right_weight(candidate);

    /* Two classes have opposite contrasts. */
    if (layout.outputs <= 2)
        return 2 * (dt_contrast(candidate, 1) * dt_contrast(candidate, 1)) /
               dt_contrast_divisor(candidate);
    return candidate->total_impurity -
           (dt_unlike_pairs(layout, left, candidate->left_squares) * (double)right +
            dt_unlike_pairs(layout, right, candidate->right_squares) * (double)left) /
               ((double)left * (double)right);
}
