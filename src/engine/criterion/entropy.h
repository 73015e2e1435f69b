/*
 * Entropy, the other criterion of classification. With the term t(x) = x log x, a node's
 * weight x entropy is t(its weight) less the sum of t(each class's weight).
 */
#pragma once

#include "engine/criterion/candidate.h"

#define DT_X_LOG_X_TABLE_SIZE 65536

static inline double dt_x_log_x(double x)
{
    return x > 0 ? x * log(x) : 0;
}

/* Most terms are of small counts, and looking those up is much quicker than a logarithm. */
static inline void dt_entropy_prepare(const DtHost *host, DtCriterionSetup *setup, uint32_t rows)
{
    int64_t count = DT_MIN((int64_t)rows + 1, DT_X_LOG_X_TABLE_SIZE);
    double *table = DT_NEW(host, double, count);

    for (int64_t x = 0; x < count; x++)
        table[x] = dt_x_log_x((double)x);
    setup->x_log_x = table;
    setup->x_log_x_count = count;
}

/* Weight x entropy. */
static inline double dt_entropy(DtSumsLayout layout, const int64_t *sums)
{
    double weight = (double)dt_sums_weight(layout, sums);
    double entropy = 0;

    for (int32_t output = 0; output < layout.outputs; output++)
        entropy -= dt_x_log_x((double)sums[output] / weight);
    return entropy * weight;
}

/* Scaled weights are taken as shares of the total, since their logarithms would cancel badly. */
static DT_INLINE double dt_entropy_term(DtSumsLayout layout, const DtCandidate *candidate,
                                        int64_t weight)
{
    double total = (double)candidate->total_weight;

    if (layout.weighted)
        return dt_x_log_x((double)weight / total) * total;
    return weight < candidate->x_log_x_count ? candidate->x_log_x[weight]
                                             : dt_x_log_x((double)weight);
}

/* One class's terms on both sides, if so much of it is on the left. */
static DT_INLINE double dt_class_terms(DtSumsLayout layout, const DtCandidate *candidate,
                                       int32_t output, int64_t left)
{
    return dt_entropy_term(layout, candidate, left) +
           dt_entropy_term(layout, candidate, candidate->total[output] - left);
}

/*
 * With over two classes, the candidate keeps the sum of all classes' terms. It is an integer,
 * `term_scale` times too large, so that the order of the moves leaves no trace in it.
 */
static DT_INLINE void dt_entropy_start(DtSumsLayout layout, const DtCriterionSetup *setup,
                                       DtCandidate *candidate)
{
    /* Neither the logarithm of the rows nor that of the classes reaches 32, so this fits. */
    candidate->term_scale =
        dt_power_of_two_below(0x1p57 / (double)DT_MAX(candidate->total_weight, 1));
    candidate->x_log_x = setup->x_log_x;
    candidate->x_log_x_count = setup->x_log_x_count;
    candidate->total_impurity = dt_entropy_term(layout, candidate, candidate->total_weight);
    for (int32_t output = 0; output < layout.outputs; output++) {
        double term = dt_entropy_term(layout, candidate, candidate->total[output]);

        candidate->total_impurity -= term;
        candidate->class_terms += (int64_t)(term * candidate->term_scale);
    }
}

static DT_INLINE void dt_entropy_move(DtSumsLayout layout, DtCandidate *candidate, int32_t output,
                                      int64_t amount)
{
    if (layout.outputs <= 2 || amount == 0)
        return;

    double before = dt_class_terms(layout, candidate, output, candidate->left[output]);
    double after = dt_class_terms(layout, candidate, output, candidate->left[output] + amount);

    candidate->class_terms +=
        (int64_t)(after * candidate->term_scale) - (int64_t)(before * candidate->term_scale);
}

static DT_INLINE double dt_entropy_gain(DtSumsLayout layout, const DtCandidate *candidate)
{
    double sides = dt_entropy_term(layout, candidate, candidate->left_weight) +
                   dt_entropy_term(layout, candidate, dt_right_weight(candidate));
    double classes = layout.outputs > 2
                         ? (double)candidate->class_terms / candidate->term_scale
                         : dt_class_terms(layout, candidate, 0, candidate->left[0]) +
                               dt_class_terms(layout, candidate, 1, candidate->left[1]);

    return candidate->total_impurity - (sides - classes);
}

/* A side's impurity never falls when it gains rows, so at best the bin's rows add none. */
static DT_INLINE double dt_entropy_bound(DtSumsLayout layout, const DtCandidate *after,
                                         const int64_t *bin, double ends)
{
    double impurity =
        dt_entropy_term(layout, after, after->left_weight - dt_sums_weight(layout, bin)) +
        dt_entropy_term(layout, after, dt_right_weight(after));

    for (int32_t output = 0; output < layout.outputs; output++)
        impurity -= dt_entropy_term(layout, after, after->left[output] - bin[output]) +
                    dt_entropy_term(layout, after, after->total[output] - after->left[output]);
    return DT_MAX(after->total_impurity - impurity, ends);
}

/* For large levels twice the gain is a chi-squared statistic, whose mean is known. */
static inline double dt_entropy_chance_gain(DtSumsLayout layout, const int64_t *sums,
                                            double smallness)
{
    int classes = 0;

    for (int32_t output = 0; output < layout.outputs; output++)
        classes += sums[output] > 0;

    double for_large_levels = (classes - 1) * (double)dt_sums_weight(layout, sums) / 2;

    return smallness * (smallness * dt_entropy(layout, sums) + (1 - smallness) * for_large_levels);
}
