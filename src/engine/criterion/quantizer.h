/*
 * How rows become the integer sums that the split search adds and subtracts.
 *
 * Weights and centred targets are scaled to fill 61 bits over a node and rounded. So sums are
 * exact: they do not depend on order, a child's histogram is its parent's less its sibling's, and
 * two features that divide the rows alike get the very same gain.
 *
 * A set of sums is one integer for each column (a class or a target), and after those whichever
 * of rows, weight and squares cannot be derived from them.
 */
#pragma once

#include "engine/data/node_stats.h"
#include "engine/support/cpu.h"

/* Makes up for the rounding of a few operations. */
#define DT_ROUND_UP (1 + 0x1p-50)

typedef enum DtGainKind {
    DT_GAIN_SQUARES,
    DT_GAIN_GINI,
    DT_GAIN_ENTROPY,
    DT_GAIN_AGREEMENT /* for surrogates: the classes are the two sides of the chosen split */
} DtGainKind;

/* Passed by value, so that a constant shape specialises the inline functions. */
typedef struct DtShape {
    DtGainKind kind;
    int32_t columns;
    bool weighted;
} DtShape;

/* Calls function(shape, ...) with as much of the shape constant as pays. */
#define DT_SPECIALIZED(shape, function, ...)                                                       \
    (dt_shape_is(shape, DT_GAIN_GINI, 2, false)                                                    \
         ? function((DtShape){DT_GAIN_GINI, 2, false}, __VA_ARGS__)                                \
     : dt_shape_is(shape, DT_GAIN_SQUARES, 1, false)                                               \
         ? function((DtShape){DT_GAIN_SQUARES, 1, false}, __VA_ARGS__)                             \
     : (shape).columns > 2 && dt_shape_is(shape, DT_GAIN_GINI, (shape).columns, false)             \
         ? function((DtShape){DT_GAIN_GINI, (shape).columns, false}, __VA_ARGS__)                  \
     : dt_shape_is(shape, DT_GAIN_GINI, 2, true)                                                   \
         ? function((DtShape){DT_GAIN_GINI, 2, true}, __VA_ARGS__)                                 \
     : dt_shape_is(shape, DT_GAIN_SQUARES, 1, true)                                                \
         ? function((DtShape){DT_GAIN_SQUARES, 1, true}, __VA_ARGS__)                              \
     : dt_shape_is(shape, DT_GAIN_ENTROPY, 2, false)                                               \
         ? function((DtShape){DT_GAIN_ENTROPY, 2, false}, __VA_ARGS__)                             \
     : (shape).columns > 2 && dt_shape_is(shape, DT_GAIN_ENTROPY, (shape).columns, false)          \
         ? function((DtShape){DT_GAIN_ENTROPY, (shape).columns, false}, __VA_ARGS__)               \
     : dt_shape_is(shape, DT_GAIN_AGREEMENT, 2, false)                                             \
         ? function((DtShape){DT_GAIN_AGREEMENT, 2, false}, __VA_ARGS__)                           \
         : function(shape, __VA_ARGS__))

/* What all the criteria of one training share. */
typedef struct DtMeasure {
    DtGainKind kind;
    const double *altered_priors; /* each class's share in the search under `loss`; or NULL */
    const double *x_log_x;        /* of small counts, for entropy */
    int64_t x_log_x_count;
    bool use_avx512;
} DtMeasure;

typedef struct DtCriterion {
    DtShape shape;
    DtMeasure measure;
    DtData data;

    uint16_t *column_of_label;
    double *centres;
    double *factors; /* scale a target's deviation from its centre */
    double weight_scale;
    double square_scale;
    double gain_unit; /* turns a gain into the data's own units */
} DtCriterion;

DtMeasure dt_measure_prepare(const DtHost *host, const DtData *data, const DtOptions *options);

/* The arrays of the criterion fit any node of these data. */
DtCriterion *dt_criterion_create(const DtHost *host, const DtData *data, const DtMeasure *measure);
void dt_criterion_copy(DtCriterion *copy, const DtCriterion *original);
void dt_criterion_destroy(const DtHost *host, DtCriterion *criterion);

/* Scales the criterion for a node's rows or any part of them. */
void dt_criterion_fit(DtCriterion *criterion, const DtData *data, const DtNodeStats *node);

/* The criterion for surrogates; `sides` holds the DtSide of each row of the data. */
DtCriterion dt_criterion_of_agreement(const DtCriterion *criterion, const DtNodeStats *node,
                                      const uint16_t *sides);

/* Whether a part still has enough bits, and few idle columns, to do without a fit of its own. */
bool dt_criterion_suits(const DtCriterion *criterion, const DtNodeStats *part);

/* Sets `sums` to those of the rows. */
void dt_sums_of_rows(const DtHost *host, const DtCriterion *criterion, const uint32_t *rows,
                     uint32_t count, int64_t *sums);

/* The same for the node that the criterion was just fitted to. */
void dt_sums_of_node(const DtHost *host, const DtCriterion *criterion, const DtNodeStats *node,
                     const uint32_t *rows, int64_t *sums);

/* Entropy for that criterion, else the sum of squares; in the units of gains. */
double dt_sums_impurity(const DtCriterion *criterion, const int64_t *sums);

/* Room for the sums of any criterion on these data. */
static inline size_t dt_max_sums_width(const DtData *data)
{
    return (size_t)data->class_count + (size_t)data->target_count + 3;
}

static inline bool dt_shape_is(DtShape shape, DtGainKind kind, int32_t columns, bool weighted)
{
    return shape.kind == kind && shape.columns == columns && shape.weighted == weighted;
}

static DT_INLINE size_t dt_sums_width(DtShape shape)
{
    return (size_t)shape.columns + (shape.kind == DT_GAIN_SQUARES ? 3 : shape.weighted);
}

static DT_INLINE int64_t dt_sums_weight(DtShape shape, const int64_t *sums)
{
    int64_t weight = 0;

    if (shape.kind == DT_GAIN_SQUARES)
        return sums[shape.columns + 1];
    for (int32_t column = 0; column < shape.columns; column++)
        weight += sums[column];
    return weight;
}

static DT_INLINE int64_t dt_sums_rows(DtShape shape, const int64_t *sums)
{
    if (shape.kind == DT_GAIN_SQUARES || shape.weighted)
        return sums[shape.columns];
    return dt_sums_weight(shape, sums);
}

static DT_INLINE void dt_sums_add(size_t width, int64_t *restrict sums,
                                  const int64_t *restrict more)
{
    for (size_t i = 0; i < width; i++)
        sums[i] += more[i];
}

static DT_INLINE void dt_sums_subtract(size_t width, int64_t *restrict sums,
                                       const int64_t *restrict part)
{
    for (size_t i = 0; i < width; i++)
        sums[i] -= part[i];
}

/* The sum of squares about the mean, or weight x Gini. Squares were rounded up, and so is this. */
static DT_INLINE double dt_sums_scatter(DtShape shape, const DtCriterion *criterion,
                                        const int64_t *sums)
{
    double weight = (double)dt_sums_weight(shape, sums);
    double total = 0;

    if (shape.kind == DT_GAIN_SQUARES) {
        double squares = (double)sums[shape.columns + 2] / criterion->square_scale;

        for (int32_t column = 0; column < shape.columns; column++)
            total += (double)sums[column] * (double)sums[column];
        return DT_MAX(squares * DT_ROUND_UP - total / weight, 0);
    }

    int64_t before = 0;

    for (int32_t column = 0; column < shape.columns; column++) {
        total += (double)before * (double)sums[column];
        before += sums[column];
    }
    return 2 * total / weight;
}

static DT_INLINE int32_t dt_row_column(DtShape shape, const DtCriterion *criterion, uint32_t row)
{
    uint16_t label = criterion->data.labels[row];

    return shape.kind == DT_GAIN_AGREEMENT ? label : criterion->column_of_label[label];
}

/* At least 1, so that no side of a split weighs nothing. */
static DT_INLINE int64_t dt_row_weight(DtShape shape, const DtCriterion *criterion, uint32_t row)
{
    if (!shape.weighted)
        return 1;

    double weight = dt_data_weight(&criterion->data, row) * criterion->weight_scale;

    if (criterion->measure.altered_priors != NULL)
        weight *= criterion->measure.altered_priors[criterion->data.labels[row]];
    return DT_MAX((int64_t)(weight + 0.5), 1);
}

static DT_INLINE const double *dt_row_targets(DtShape shape, const DtCriterion *criterion,
                                              uint32_t row)
{
    return shape.columns == 1 ? criterion->data.targets.blocks[0] + row
                              : dt_data_targets(&criterion->data, row);
}

static DT_INLINE int64_t dt_target_amount(DtShape shape, double value, double centre, double factor,
                                          int64_t weight)
{
    double scaled = (value - centre) * factor;

    return shape.weighted ? (int64_t)(scaled * (double)weight) : dt_round(scaled);
}

static DT_INLINE void dt_sums_add_row(DtShape shape, const DtCriterion *criterion,
                                      int64_t *restrict sums, uint32_t row)
{
    int64_t weight = dt_row_weight(shape, criterion, row);

    if (shape.kind != DT_GAIN_SQUARES) {
        sums[dt_row_column(shape, criterion, row)] += weight;
        if (shape.weighted)
            sums[shape.columns]++;
        return;
    }

    const double *values = dt_row_targets(shape, criterion, row);
    double squares = 0;

    for (int32_t t = 0; t < shape.columns; t++) {
        int64_t amount = dt_target_amount(shape, values[t], criterion->centres[t],
                                          criterion->factors[t], weight);

        sums[t] += amount;
        squares += (double)amount * (double)amount;
    }
    sums[shape.columns]++;
    sums[shape.columns + 1] += weight;
    sums[shape.columns + 2] += (int64_t)(squares * criterion->square_scale / (double)weight) + 1;
}
