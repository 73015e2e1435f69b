#include "engine/criterion/quantizer.h"

#include <math.h>

#include "engine/criterion/candidate.h"

#define X_LOG_X_TABLE_SIZE 65536

/* What a node's scaled weights, or the amounts of one target, may add up to. */
#define MAX_SUM 0x1p61

/* What dt_round can take, with room to spare. */
#define MAX_UNWEIGHTED_AMOUNT 0x1p50

/* A part is fitted anew once that would make its integers this many times larger. */
#define MAX_LOST_SCALE 4096

/* Sooner for weights, since one heavy row may leave few bits to all the others. */
#define MAX_LOST_WEIGHT_SCALE 64

/* Each class's losses added up; NULL if no mistake costs anything. */
static const double *altered_priors(const DtHost *host, int32_t classes, const DtOptions *options)
{
    double *emphasis = DT_NEW(host, double, classes);
    double greatest = 0;

    for (int32_t label = 0; label < classes; label++)
        emphasis[label] = classes - 1;
    for (uint32_t i = 0; i < options->loss_count; i++)
        emphasis[options->losses[i].actual] -= 1;
    for (uint32_t i = 0; i < options->loss_count; i++)
        emphasis[options->losses[i].actual] += options->losses[i].cost;
    for (int32_t label = 0; label < classes; label++)
        greatest = DT_MAX(greatest, emphasis[label]);
    return greatest > 0 ? emphasis : NULL;
}

DtMeasure dt_measure_prepare(const DtHost *host, const DtData *data, const DtOptions *options)
{
    DtMeasure measure = {.use_avx512 = dt_may_use_avx512(options->portable)};

    if (data->class_count == 0)
        return measure;
    measure.kind = options->criterion == DT_CRITERION_ENTROPY ? DT_GAIN_ENTROPY : DT_GAIN_GINI;
    if (options->loss_count > 0)
        measure.altered_priors = altered_priors(host, data->class_count, options);
    if (measure.kind == DT_GAIN_ENTROPY) {
        int64_t count = DT_MIN((int64_t)data->row_count + 1, X_LOG_X_TABLE_SIZE);
        double *table = DT_NEW(host, double, count);

        for (int64_t x = 0; x < count; x++)
            table[x] = dt_x_log_x((double)x);
        measure.x_log_x = table;
        measure.x_log_x_count = count;
    }
    return measure;
}

DtCriterion *dt_criterion_create(const DtHost *host, const DtData *data, const DtMeasure *measure)
{
    DtCriterion *criterion = DT_NEW(host, DtCriterion, 1);

    *criterion = (DtCriterion){
        .measure = *measure,
        .data = *data,
        .column_of_label = DT_NEW_ZEROED(host, uint16_t, data->class_count),
        .centres = DT_NEW(host, double, data->target_count),
        .factors = DT_NEW(host, double, data->target_count),
    };
    return criterion;
}

void dt_criterion_copy(DtCriterion *copy, const DtCriterion *original)
{
    DtCriterion result = *original;
    size_t target_bytes = (size_t)original->data.target_count * sizeof(double);

    result.column_of_label = memcpy(copy->column_of_label, original->column_of_label,
                                    (size_t)original->data.class_count * sizeof(uint16_t));
    result.centres = memcpy(copy->centres, original->centres, target_bytes);
    result.factors = memcpy(copy->factors, original->factors, target_bytes);
    *copy = result;
}

void dt_criterion_destroy(const DtHost *host, DtCriterion *criterion)
{
    dt_release(host, criterion->column_of_label);
    dt_release(host, criterion->centres);
    dt_release(host, criterion->factors);
    dt_release(host, criterion);
}

/* A power of two, which keeps whole numbers exact, that brings `largest` close to `limit`. */
static double scale_for(double largest, double limit)
{
    return dt_power_of_two_below(DT_MIN(limit / largest, 0x1p600));
}

static double weight_scale_for(const DtCriterion *criterion, const DtNodeStats *node)
{
    const double *emphasis = criterion->measure.altered_priors;
    double greatest_emphasis = emphasis != NULL ? 0 : 1;

    if (!criterion->shape.weighted)
        return 1;
    for (uint32_t i = 0; i < node->share_count && emphasis != NULL; i++)
        greatest_emphasis = DT_MAX(greatest_emphasis, emphasis[node->shares[i].label]);
    return scale_for(node->weight * greatest_emphasis, MAX_SUM);
}

/* A weighted amount is a deviation of at most 1 times the row's scaled weight. */
static double deviation_limit(const DtCriterion *criterion, const DtNodeStats *node)
{
    if (criterion->shape.weighted)
        return 1;
    return DT_MIN(dt_power_of_two_below(MAX_SUM / (double)node->rows), MAX_UNWEIGHTED_AMOUNT);
}

static double value_scale_for(const DtCriterion *criterion, const DtNodeStats *node)
{
    const DtData *data = &criterion->data;
    double spread = 0;

    for (int32_t t = 0; t < data->target_count; t++)
        spread = DT_MAX(spread, (node->highs[t] - node->lows[t]) * data->target_scales[t]);
    return scale_for(spread, deviation_limit(criterion, node));
}

static void fit_classes(DtCriterion *criterion, const DtNodeStats *node)
{
    criterion->shape.columns = (int32_t)node->share_count;
    for (uint32_t column = 0; column < node->share_count; column++)
        criterion->column_of_label[node->shares[column].label] = (uint16_t)column;
    criterion->gain_unit = 1 / criterion->weight_scale;
}

static void fit_targets(DtCriterion *criterion, const DtNodeStats *node)
{
    const DtData *data = &criterion->data;
    double value_scale = value_scale_for(criterion, node);

    for (int32_t t = 0; t < data->target_count; t++) {
        criterion->centres[t] = node->means[t];
        criterion->factors[t] = value_scale * data->target_scales[t];
    }
    criterion->shape.columns = data->target_count;
    criterion->square_scale = scale_for(deviation_limit(criterion, node) * data->target_count, 1);
    criterion->gain_unit = 1 / value_scale / value_scale / criterion->weight_scale;
}

void dt_criterion_fit(DtCriterion *criterion, const DtData *data, const DtNodeStats *node)
{
    criterion->data = *data;
    criterion->shape.kind = criterion->measure.kind;
    criterion->shape.weighted = data->weights != NULL || criterion->measure.altered_priors != NULL;
    criterion->weight_scale = weight_scale_for(criterion, node);
    if (data->class_count > 0)
        fit_classes(criterion, node);
    else
        fit_targets(criterion, node);
}

DtCriterion dt_criterion_of_agreement(const DtCriterion *criterion, const DtNodeStats *node,
                                      const uint16_t *sides)
{
    bool weighted = criterion->data.weights != NULL;
    DtCriterion agreement = {
        .shape = {DT_GAIN_AGREEMENT, 2, weighted},
        .measure = {.kind = DT_GAIN_AGREEMENT, .use_avx512 = criterion->measure.use_avx512},
        .data = criterion->data,
        .weight_scale = weighted ? scale_for(node->weight, MAX_SUM) : 1,
    };

    agreement.data.labels = sides;
    agreement.gain_unit = 1 / agreement.weight_scale;
    return agreement;
}

bool dt_criterion_suits(const DtCriterion *criterion, const DtNodeStats *part)
{
    double lost_scale = weight_scale_for(criterion, part) / criterion->weight_scale;

    if (lost_scale >= MAX_LOST_WEIGHT_SCALE)
        return false;
    if (criterion->shape.kind != DT_GAIN_SQUARES)
        return (int32_t)part->share_count * 2 > criterion->shape.columns;

    double value_scale = criterion->factors[0] / criterion->data.target_scales[0];

    return lost_scale * (value_scale_for(criterion, part) / value_scale) < MAX_LOST_SCALE;
}

static DT_INLINE void add_rows(DtShape shape, const DtCriterion *criterion, const uint32_t *rows,
                               uint32_t count, int64_t *sums)
{
    for (uint32_t i = 0; i < count; i++)
        dt_sums_add_row(shape, criterion, sums, rows[i]);
}

void dt_sums_of_rows(const DtHost *host, const DtCriterion *criterion, const uint32_t *rows,
                     uint32_t count, int64_t *sums)
{
    uint32_t step = dt_rows_per_check((size_t)criterion->data.target_count);

    memset(sums, 0, dt_sums_width(criterion->shape) * sizeof(int64_t));
    for (uint32_t first = 0; first < count; first += step) {
        DT_SPECIALIZED(criterion->shape, add_rows, criterion, rows + first,
                       DT_MIN(step, count - first), sums);
        dt_check_cancel(host);
    }
}

void dt_sums_of_node(const DtHost *host, const DtCriterion *criterion, const DtNodeStats *node,
                     const uint32_t *rows, int64_t *sums)
{
    if (criterion->shape.kind == DT_GAIN_SQUARES || criterion->shape.weighted) {
        dt_sums_of_rows(host, criterion, rows, (uint32_t)node->rows, sums);
        return;
    }
    for (uint32_t column = 0; column < node->share_count; column++)
        sums[column] = node->shares[column].rows;
}

double dt_sums_impurity(const DtCriterion *criterion, const int64_t *sums)
{
    DtShape shape = criterion->shape;
    double weight = (double)dt_sums_weight(shape, sums);
    double entropy = 0;

    if (weight == 0)
        return 0;
    if (shape.kind != DT_GAIN_ENTROPY)
        return dt_sums_scatter(shape, criterion, sums);
    for (int32_t column = 0; column < shape.columns; column++)
        entropy -= dt_x_log_x((double)sums[column] / weight);
    return entropy * weight;
}
