/* The most that a threshold inside a bin could gain, known from the bin's sums alone. */
#pragma once

#include "engine/criterion/candidate.h"

/* Far above the rounding errors of a gain or a reach. */
#define DT_REACH_MARGIN 1e-9

static DT_INLINE double dt_gain_or_nothing(DtShape shape, const DtCriterion *criterion,
                                           const DtTally *tally)
{
    bool divides = tally->left_weight > 0 && tally->left_weight < tally->total_weight;

    return divides || shape.kind == DT_GAIN_AGREEMENT ? dt_tally_gain(shape, criterion, tally) : 0;
}

/*
 * The root of a gain is the length of the left side's centred sums, scaled. If the bin's rows were
 * all alike, these would move along a line, where convexity keeps the gain below that at one end.
 * How far they can stray from the line is limited by the scatter within the bin.
 */
static DT_INLINE double dt_reach_of_squares(DtShape shape, const DtCriterion *criterion,
                                            const DtTally *after, const int64_t *bin, double ends)
{
    double total = (double)after->total_weight;
    double weight = (double)dt_sums_weight(shape, bin);
    double left = (double)(after->left_weight - dt_sums_weight(shape, bin));
    double right = (double)(after->total_weight - after->left_weight);
    double most_lopsided = DT_MIN(left * (right + weight), (left + weight) * right);
    double stray = weight * total / DT_MAX(4 * most_lopsided, weight * total);
    double root = sqrt(ends) + sqrt(stray * dt_sums_scatter(shape, criterion, bin));

    return root * root;
}

/* Gain is convex, so with two classes the extremes are to move only one class's rows. */
static DT_INLINE double dt_reach_of_corners(DtShape shape, const DtCriterion *criterion,
                                            const DtTally *after, const int64_t *bin, double ends)
{
    double reach = ends;

    for (int32_t column = 0; column < 2; column++) {
        int64_t left[2] = {after->left[0], after->left[1]};
        DtTally corner = *after;

        corner.left = left;
        left[column] -= bin[column];
        corner.left_weight -= bin[column];

        double gain = dt_gain_or_nothing(shape, criterion, &corner);

        reach = DT_MAX(reach, gain);
    }
    return reach;
}

/* A side's impurity never falls when it gains rows, so at best the bin's rows add none. */
static DT_INLINE double dt_reach_of_entropy(DtShape shape, const DtTally *after, const int64_t *bin)
{
    double impurity =
        dt_entropy_term(shape, after, after->left_weight - dt_sums_weight(shape, bin)) +
        dt_entropy_term(shape, after, after->total_weight - after->left_weight);

    for (int32_t column = 0; column < shape.columns; column++)
        impurity -= dt_entropy_term(shape, after, after->left[column] - bin[column]) +
                    dt_entropy_term(shape, after, after->total[column] - after->left[column]);
    return after->total_impurity - impurity;
}

/*
 * `after` has the bin on its left. `ends` is the greater of dt_gain_or_nothing just before and
 * just after the bin, and the reach is no less.
 */
static DT_INLINE double dt_bin_reach(DtShape shape, const DtCriterion *criterion,
                                     const DtTally *after, const int64_t *bin, double ends)
{
    if (shape.kind == DT_GAIN_SQUARES || shape.kind == DT_GAIN_GINI)
        return dt_reach_of_squares(shape, criterion, after, bin, DT_MAX(ends, 0));
    if (shape.columns == 2)
        return dt_reach_of_corners(shape, criterion, after, bin, ends);

    double reach = dt_reach_of_entropy(shape, after, bin);

    return DT_MAX(reach, ends);
}
