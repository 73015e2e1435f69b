/*
 * A split under trial: the sums of the rows on its left, out of the sums of all. Every search
 * moves rows, bins or levels across and asks for the gain, which depends on those sums alone.
 */
#pragma once

#include <math.h>

#include "engine/criterion/quantizer.h"

#define DT_NO_GAIN (-INFINITY)

/* Squared deviations are added in this many interleaved sums, with vector instructions or not. */
#define DT_LANES 8

typedef __int128 DtWide;

/* Only weights need the wide one, and the other stays in one register. */
typedef struct DtSquares {
    int64_t of_counts;
    DtWide of_weights;
} DtSquares;

typedef struct DtTally {
    int64_t *left;
    const int64_t *total;
    int64_t left_rows;
    int64_t total_rows;
    int64_t left_weight;
    int64_t total_weight;

    /* For Gini over many classes: each side's squared class sums, so that a move costs O(1). */
    DtSquares left_squares;
    DtSquares right_squares;

    /* Likewise for entropy: both sides' class terms, as integers, `term_scale` times too large. */
    int64_t class_terms;
    double term_scale;
    const double *x_log_x;
    int64_t x_log_x_count;

    double total_impurity; /* for that Gini, and for entropy */
} DtTally;

static inline double dt_x_log_x(double x)
{
    return x > 0 ? x * log(x) : 0;
}

static DT_INLINE bool dt_tracks_squares(DtShape shape)
{
    return shape.kind == DT_GAIN_GINI && shape.columns > 2;
}

static DT_INLINE bool dt_tracks_terms(DtShape shape)
{
    return shape.kind == DT_GAIN_ENTROPY && shape.columns > 2;
}

static DT_INLINE void dt_squares_add(DtShape shape, DtSquares *squares, int64_t a, int64_t b)
{
    if (shape.weighted)
        squares->of_weights += (DtWide)a * b;
    else
        squares->of_counts += a * b;
}

/* Weight squared x Gini of one side. */
static DT_INLINE double dt_unlike_pairs(DtShape shape, int64_t weight, DtSquares squares)
{
    if (!shape.weighted)
        return (double)(weight * weight - squares.of_counts);

    DtWide pairs = (DtWide)weight * weight - squares.of_weights;

    return (double)(int64_t)(pairs >> 62) * 0x1p62 +
           (double)(int64_t)(pairs & (((DtWide)1 << 62) - 1));
}

/* Scaled weights are taken as shares of the total, since their logarithms would cancel badly. */
static DT_INLINE double dt_entropy_term(DtShape shape, const DtTally *tally, int64_t weight)
{
    if (shape.weighted)
        return dt_x_log_x((double)weight / (double)tally->total_weight) *
               (double)tally->total_weight;
    return weight < tally->x_log_x_count ? tally->x_log_x[weight] : dt_x_log_x((double)weight);
}

/* One class's terms on both sides. */
static DT_INLINE double dt_class_terms(DtShape shape, const DtTally *tally, int32_t column,
                                       int64_t left)
{
    return dt_entropy_term(shape, tally, left) +
           dt_entropy_term(shape, tally, tally->total[column] - left);
}

static DT_INLINE int64_t dt_scaled_class_terms(DtShape shape, const DtTally *tally, int32_t column,
                                               int64_t left)
{
    return (int64_t)(dt_class_terms(shape, tally, column, left) * tally->term_scale);
}

static DT_INLINE void dt_tally_start_entropy(DtShape shape, const DtCriterion *criterion,
                                             DtTally *tally)
{
    /* Neither the logarithm of the rows nor that of the classes reaches 32. */
    tally->term_scale = dt_power_of_two_below(0x1p57 / (double)DT_MAX(tally->total_weight, 1));
    tally->x_log_x = criterion->measure.x_log_x;
    tally->x_log_x_count = criterion->measure.x_log_x_count;
    tally->total_impurity = dt_entropy_term(shape, tally, tally->total_weight);
    for (int32_t column = 0; column < shape.columns; column++) {
        double term = dt_entropy_term(shape, tally, tally->total[column]);

        tally->total_impurity -= term;
        tally->class_terms += (int64_t)(term * tally->term_scale);
    }
}

/* Starts with all on the right. `left` is room for the columns; dt_scan needs DT_LANES more. */
static DT_INLINE DtTally dt_tally_start(DtShape shape, const DtCriterion *criterion,
                                        const int64_t *total, int64_t *left)
{
    DtTally tally = {
        .left = memset(left, 0, (size_t)shape.columns * sizeof(int64_t)),
        .total = total,
        .total_rows = dt_sums_rows(shape, total),
        .total_weight = dt_sums_weight(shape, total),
    };

    if (dt_tracks_squares(shape)) {
        for (int32_t column = 0; column < shape.columns; column++)
            dt_squares_add(shape, &tally.right_squares, total[column], total[column]);
        tally.total_impurity = dt_unlike_pairs(shape, tally.total_weight, tally.right_squares) /
                               (double)tally.total_weight;
    } else if (shape.kind == DT_GAIN_ENTROPY) {
        dt_tally_start_entropy(shape, criterion, &tally);
    }
    return tally;
}

/* Moves an amount of one column to the left, or back if it is negative. Not rows and weight. */
static DT_INLINE void dt_tally_move_amount(DtShape shape, DtTally *tally, int32_t column,
                                           int64_t amount)
{
    if (dt_tracks_squares(shape)) {
        int64_t left = tally->left[column];
        int64_t right = tally->total[column] - left;

        dt_squares_add(shape, &tally->left_squares, amount, left + (left + amount));
        dt_squares_add(shape, &tally->right_squares, -amount, right + (right - amount));
    } else if (dt_tracks_terms(shape) && amount != 0) {
        tally->class_terms +=
            dt_scaled_class_terms(shape, tally, column, tally->left[column] + amount) -
            dt_scaled_class_terms(shape, tally, column, tally->left[column]);
    }
    tally->left[column] += amount;
}

static DT_INLINE void dt_tally_move_sums(DtShape shape, DtTally *tally, const int64_t *sums)
{
    tally->left_rows += dt_sums_rows(shape, sums);
    tally->left_weight += dt_sums_weight(shape, sums);
    for (int32_t column = 0; column < shape.columns; column++)
        dt_tally_move_amount(shape, tally, column, sums[column]);
}

static DT_INLINE void dt_tally_move_row(DtShape shape, const DtCriterion *criterion, DtTally *tally,
                                        uint32_t row)
{
    int64_t weight = dt_row_weight(shape, criterion, row);
    int64_t *restrict left = tally->left;

    tally->left_rows++;
    tally->left_weight += weight;
    if (shape.kind == DT_GAIN_SQUARES) {
        const double *restrict values = dt_row_targets(shape, criterion, row);
        const double *restrict centres = criterion->centres;
        const double *restrict factors = criterion->factors;

        for (int32_t t = 0; t < shape.columns; t++)
            left[t] += dt_target_amount(shape, values[t], centres[t], factors[t], weight);
    } else if (shape.columns == 2) {
        /* Constant indexes let both sums stay in registers. */
        int64_t second = weight * dt_row_column(shape, criterion, row);

        left[0] += weight - second;
        left[1] += second;
    } else {
        dt_tally_move_amount(shape, tally, dt_row_column(shape, criterion, row), weight);
    }
}

static DT_INLINE bool dt_tally_allows(const DtTally *tally, int64_t min_leaf)
{
    return tally->left_rows >= min_leaf && tally->total_rows - tally->left_rows >= min_leaf;
}

/* The difference of the sides' means, times both their weights. */
static DT_INLINE double dt_tally_contrast(const DtTally *tally, int32_t column)
{
    double left_weight = (double)tally->left_weight;
    double right_weight = (double)(tally->total_weight - tally->left_weight);

    return (double)tally->left[column] * right_weight -
           (double)(tally->total[column] - tally->left[column]) * left_weight;
}

static DT_INLINE double dt_tally_squared_contrast(DtShape shape, const DtTally *tally)
{
    double lanes[DT_LANES] = {0};

    if (shape.kind == DT_GAIN_GINI)
        return 2 * (dt_tally_contrast(tally, 1) * dt_tally_contrast(tally, 1));
    if (shape.columns == 1)
        return dt_tally_contrast(tally, 0) * dt_tally_contrast(tally, 0);
    for (int32_t first = 0; first < shape.columns; first += DT_LANES) {
        for (int32_t lane = 0; lane < DT_LANES; lane++) {
            double contrast =
                first + lane < shape.columns ? dt_tally_contrast(tally, first + lane) : 0;

            lanes[lane] += contrast * contrast;
        }
    }
    return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
           ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}

/* Turns a squared contrast into a gain. */
static DT_INLINE double dt_tally_divisor(const DtTally *tally)
{
    return (double)tally->left_weight * (double)(tally->total_weight - tally->left_weight) *
           (double)tally->total_weight;
}

/* The weight that a surrogate places rightly if it sends its own left side left. */
static DT_INLINE int64_t dt_tally_agreement(const DtTally *tally)
{
    return tally->left[0] + (tally->total[1] - tally->left[1]);
}

/* Both sides must have rows. Swapping them changes no bit of the result. */
static DT_INLINE double dt_tally_gain(DtShape shape, const DtCriterion *criterion,
                                      const DtTally *tally)
{
    int64_t left_weight = tally->left_weight;
    int64_t right_weight = tally->total_weight - left_weight;

    if (shape.kind == DT_GAIN_AGREEMENT) {
        int64_t agreement = dt_tally_agreement(tally);

        return (double)DT_MAX(agreement, tally->total_weight - agreement);
    }
    if (shape.kind == DT_GAIN_ENTROPY) {
        double sides = dt_entropy_term(shape, tally, left_weight) +
                       dt_entropy_term(shape, tally, right_weight);
        double classes = dt_tracks_terms(shape)
                             ? (double)tally->class_terms / tally->term_scale
                             : dt_class_terms(shape, tally, 0, tally->left[0]) +
                                   dt_class_terms(shape, tally, 1, tally->left[1]);

        return tally->total_impurity - (sides - classes);
    }
    if (dt_tracks_squares(shape))
        return tally->total_impurity -
               (dt_unlike_pairs(shape, left_weight, tally->left_squares) * (double)right_weight +
                dt_unlike_pairs(shape, right_weight, tally->right_squares) * (double)left_weight) /
                   ((double)left_weight * (double)right_weight);
    return dt_tally_squared_contrast(shape, tally) / dt_tally_divisor(tally);
}
