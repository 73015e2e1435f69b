#include "engine/data/node_stats.h"

#include <math.h>

#include "engine/support/cpu.h"

#define WORD_BITS 64
#define PREFETCH_ROWS 8

DtNodeStats *dt_node_stats_create(const DtHost *host, const DtData *data, const DtOptions *options)
{
    DtNodeStats *summary = DT_NEW_ZEROED(host, DtNodeStats, 1);
    size_t classes = (size_t)data->class_count;
    size_t targets = (size_t)data->target_count;

    summary->options = options;
    summary->class_count = data->class_count;
    summary->target_count = data->target_count;
    summary->label = -1;
    summary->sums = DT_NEW(host, DtExactSum, classes + targets);
    summary->grids = DT_NEW(host, DtGrid, classes + targets);
    if (classes > 0) {
        summary->shares = DT_NEW(host, DtClassShare, classes);
        summary->class_weights = DT_NEW_ZEROED(host, double, classes);
        summary->class_rows = DT_NEW_ZEROED(host, int64_t, classes);
        summary->present_classes = DT_NEW_ZEROED(host, uint64_t, classes / WORD_BITS + 1);
        summary->heaviest_rows = DT_NEW_ZEROED(host, double, classes);
        summary->expected_losses = DT_NEW(host, double, classes);
    } else {
        summary->means = DT_NEW(host, double, targets);
        summary->lows = DT_NEW(host, double, targets);
        summary->highs = DT_NEW(host, double, targets);
        summary->squares = DT_NEW(host, double, targets);
        summary->origins = DT_NEW(host, double, targets);
    }
    return summary;
}

static void count_classes(DtNodeStats *summary, const DtData *data, const uint32_t *rows,
                          uint32_t count)
{
    const uint16_t *labels = data->labels;
    int64_t *class_rows = summary->class_rows;

    if (data->class_count == 2) {
        uint32_t seconds = 0;

        for (uint32_t i = 0; i < count; i++)
            seconds += labels[rows[i]];
        class_rows[0] = count - seconds;
        class_rows[1] = seconds;
        summary->present_classes[0] = (seconds < count ? 1U : 0U) | (seconds > 0 ? 2U : 0U);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint16_t label = labels[rows[i]];

        if (class_rows[label]++ == 0)
            summary->present_classes[label / WORD_BITS] |= UINT64_C(1) << label % WORD_BITS;
    }
}

/* Takes time by the classes present, not by all of them, and leaves the work space zeroed. */
static void find_shares(DtNodeStats *summary, const DtData *data, const uint32_t *rows,
                        uint32_t count)
{
    count_classes(summary, data, rows, count);
    for (uint32_t i = 0; i < summary->share_count; i++)
        summary->class_weights[summary->shares[i].label] = 0;
    summary->share_count = 0;
    for (int32_t word = 0; word * WORD_BITS < data->class_count; word++) {
        for (uint64_t *bits = &summary->present_classes[word]; *bits != 0; *bits &= *bits - 1) {
            int32_t label = word * WORD_BITS + __builtin_ctzll(*bits);
            int64_t class_rows = summary->class_rows[label];

            summary->shares[summary->share_count++] =
                (DtClassShare){.weight = (double)class_rows, .rows = class_rows, .label = label};
            summary->class_rows[label] = 0;
        }
    }
}

/* Each class has a grid of its own, or a light one would be lost beside a heavy one. */
static void weigh_shares(DtNodeStats *summary, const DtData *data, const uint32_t *rows,
                         uint32_t count)
{
    const uint16_t *labels = data->labels;
    const double *weights = data->weights;
    DtClassShare *end = summary->shares + summary->share_count;
    double *heaviest = summary->heaviest_rows;

    for (uint32_t i = 0; i < count; i++) {
        if (weights[rows[i]] > heaviest[labels[rows[i]]])
            heaviest[labels[rows[i]]] = weights[rows[i]];
    }
    summary->max_weight = 0;
    for (const DtClassShare *share = summary->shares; share < end; share++) {
        summary->grids[share->label] = dt_grid((double)share->rows, heaviest[share->label]);
        summary->sums[share->label] = (DtExactSum){0};
        summary->max_weight = DT_MAX(summary->max_weight, heaviest[share->label]);
        heaviest[share->label] = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint16_t label = labels[rows[i]];

        dt_exact_add(&summary->sums[label], summary->grids[label], weights[rows[i]]);
    }
    for (DtClassShare *share = summary->shares; share < end; share++)
        share->weight = dt_exact_value(summary->sums[share->label]);
}

/* Returns the weight of the other classes. */
static double take_majority_label(DtNodeStats *summary)
{
    const DtClassShare *shares = summary->shares;
    double heaviest = 0;
    double others = 0;
    uint32_t winner = 0;

    for (uint32_t i = 0; i < summary->share_count; i++)
        heaviest = DT_MAX(heaviest, shares[i].weight);
    while (shares[winner].weight < heaviest - DT_WEIGHT_TOLERANCE * summary->weight)
        winner++;
    summary->label = shares[winner].label;
    for (uint32_t i = 0; i < summary->share_count; i++)
        others += i == winner ? 0 : shares[i].weight;
    return others;
}

/* Returns that loss. The label may be a class that no row here has. */
static double take_least_loss_label(DtNodeStats *summary)
{
    const DtOptions *options = summary->options;
    double *losses = summary->expected_losses;
    double least = INFINITY;

    for (int32_t label = 0; label < summary->class_count; label++)
        losses[label] = summary->weight - summary->class_weights[label];
    for (const DtLossEntry *loss = options->losses; loss < options->losses + options->loss_count;
         loss++)
        losses[loss->predicted] -= summary->class_weights[loss->actual];
    for (int32_t label = 0; label < summary->class_count; label++) {
        if (losses[label] < DT_TOLERANCE * summary->weight)
            losses[label] = 0;
    }
    for (const DtLossEntry *loss = options->losses; loss < options->losses + options->loss_count;
         loss++)
        losses[loss->predicted] += summary->class_weights[loss->actual] * loss->cost;

    for (int32_t label = 0; label < summary->class_count; label++)
        least = DT_MIN(least, losses[label]);
    summary->label = 0;
    while (losses[summary->label] > least * (1 + DT_WEIGHT_TOLERANCE))
        summary->label++;
    return losses[summary->label];
}

void dt_node_stats_from_shares(DtNodeStats *summary)
{
    /* Gini by unlike pairs: 1 less the squared shares would cancel in a nearly pure node. */
    double unlike_pairs = 0;

    summary->rows = 0;
    summary->weight = 0;
    for (uint32_t i = 0; i < summary->share_count; i++) {
        const DtClassShare *share = &summary->shares[i];

        summary->class_weights[share->label] = share->weight;
        unlike_pairs += summary->weight * share->weight;
        summary->weight += share->weight;
        summary->rows += share->rows;
    }
    summary->impurity = 2 * unlike_pairs / summary->weight;
    summary->pure = summary->share_count == 1;

    double error = summary->options->loss_count > 0 ? take_least_loss_label(summary)
                                                    : take_majority_label(summary);

    summary->cost = summary->options->cost == DT_COST_ERROR ? error : summary->impurity;
}

static void weigh_rows(DtNodeStats *summary, const double *weights, const uint32_t *rows,
                       uint32_t count)
{
    double heaviest = 0;
    DtExactSum sum = {0};

    for (uint32_t i = 0; i < count; i++)
        heaviest = DT_MAX(heaviest, weights[rows[i]]);

    DtGrid grid = dt_grid(count, heaviest);

    for (uint32_t i = 0; i < count; i++)
        dt_exact_add(&sum, grid, weights[rows[i]]);
    summary->weight = dt_exact_value(sum);
    summary->max_weight = heaviest;
}

typedef enum Moment {
    RANGE,
    SUM,
    SQUARES
} Moment;

/* The work space of every target, or of the only one in a copy that can stay in registers. */
typedef struct Moments {
    double *restrict lows;
    double *restrict highs;
    DtExactSum *restrict sums;
    const DtGrid *restrict grids;
    const double *restrict origins;
    const double *restrict means; /* still measured from the origins */
} Moments;

static DT_INLINE void add_rows(Moments to, const DtData *shared, const uint32_t *rows,
                               uint32_t count, Moment moment, int32_t targets)
{
    DtData data = *shared;
    const double *first_block = data.targets.blocks[0];

    for (uint32_t i = 0; i < count; i++) {
        const double *restrict values =
            targets == 1 ? first_block + rows[i] : dt_data_targets(&data, rows[i]);
        double weight = moment == RANGE ? 1 : dt_data_weight(&data, rows[i]);

        if (targets > 1 && i + PREFETCH_ROWS < count)
            dt_data_prefetch_targets(&data, rows[i + PREFETCH_ROWS]);
        for (int32_t t = 0; t < targets; t++) {
            if (moment == RANGE) {
                to.lows[t] = DT_MIN(to.lows[t], values[t]);
                to.highs[t] = DT_MAX(to.highs[t], values[t]);
            } else if (moment == SUM) {
                dt_exact_add(&to.sums[t], to.grids[t], weight * (values[t] - to.origins[t]));
            } else {
                double deviation = (values[t] - to.origins[t]) - to.means[t];

                dt_exact_add(&to.sums[t], to.grids[t], weight * (deviation * deviation));
            }
        }
    }
}

static DT_INLINE void add_rows_of_one_target(Moments to, const DtData *data, const uint32_t *rows,
                                             uint32_t count, Moment moment)
{
    double low = *to.lows;
    double high = *to.highs;
    DtExactSum sum = *to.sums;

    add_rows((Moments){&low, &high, &sum, to.grids, to.origins, to.means}, data, rows, count,
             moment, 1);
    *to.lows = low;
    *to.highs = high;
    *to.sums = sum;
}

static DT_INLINE void add_moment(const DtHost *host, DtNodeStats *summary, const DtData *data,
                                 const uint32_t *rows, uint32_t count, Moment moment)
{
    uint32_t step = dt_rows_per_check((size_t)data->target_count);
    Moments to = {summary->lows,  summary->highs,   summary->sums,
                  summary->grids, summary->origins, summary->means};

    for (uint32_t first = 0; first < count; first += step) {
        uint32_t some = DT_MIN(step, count - first);

        if (data->target_count == 1)
            add_rows_of_one_target(to, data, rows + first, some, moment);
        else
            add_rows(to, data, rows + first, some, moment, data->target_count);
        dt_check_cancel(host);
    }
}

static DT_INLINE void summarize_targets(const DtHost *host, DtNodeStats *summary,
                                        const DtData *data, const uint32_t *rows, uint32_t count)
{
    int32_t targets = data->target_count;

    summary->rows = count;
    summary->weight = count;
    if (data->weights != NULL)
        weigh_rows(summary, data->weights, rows, count);
    for (int32_t t = 0; t < targets; t++) {
        summary->lows[t] = INFINITY;
        summary->highs[t] = -INFINITY;
    }
    add_moment(host, summary, data, rows, count, RANGE);

    /* Measuring from the value nearest zero removes an offset and adds no error of its own. */
    summary->pure = true;
    for (int32_t t = 0; t < targets; t++) {
        double range = summary->highs[t] - summary->lows[t];

        summary->pure &= range == 0;
        summary->origins[t] = DT_MIN(DT_MAX(summary->lows[t], 0), summary->highs[t]);
        summary->grids[t] = dt_grid(count, summary->max_weight * range);
        summary->sums[t] = (DtExactSum){0};
    }
    add_moment(host, summary, data, rows, count, SUM);

    for (int32_t t = 0; t < targets; t++) {
        double range = summary->highs[t] - summary->lows[t];

        summary->means[t] = dt_exact_value(summary->sums[t]) / summary->weight;
        summary->grids[t] = dt_grid(count, summary->max_weight * range * range);
        summary->sums[t] = (DtExactSum){0};
    }
    add_moment(host, summary, data, rows, count, SQUARES);

    summary->impurity = 0;
    for (int32_t t = 0; t < targets; t++) {
        summary->means[t] += summary->origins[t];
        summary->squares[t] = dt_exact_value(summary->sums[t]);
        summary->impurity += summary->squares[t] * data->target_scales[t] * data->target_scales[t];
    }
    summary->cost = summary->impurity;
}

DT_AVX512 static void summarize_targets_avx512(const DtHost *host, DtNodeStats *summary,
                                               const DtData *data, const uint32_t *rows,
                                               uint32_t count)
{
    summarize_targets(host, summary, data, rows, count);
}

void dt_node_stats_from_rows(const DtHost *host, DtNodeStats *summary, const DtData *data,
                             const uint32_t *rows, uint32_t count)
{
    summary->max_weight = 1;
    if (data->class_count > 0) {
        find_shares(summary, data, rows, count);
        if (data->weights != NULL)
            weigh_shares(summary, data, rows, count);
        dt_node_stats_from_shares(summary);
    } else if (dt_may_use_avx512(summary->options->portable)) {
        summarize_targets_avx512(host, summary, data, rows, count);
    } else {
        summarize_targets(host, summary, data, rows, count);
    }
}

double dt_distance_from_node(const DtNodeStats *summary, const DtData *data, uint32_t row)
{
    double distance = 0;

    if (data->class_count > 0) {
        /* The Brier loss, arranged so that it is exactly 0 in a pure node of the row's class. */
        double miss = 1 - summary->class_weights[data->labels[row]] / summary->weight;

        distance = 2 * miss - summary->impurity / summary->weight;
        return DT_MAX(distance, 0);
    }

    const double *values = dt_data_targets(data, row);

    for (int32_t t = 0; t < data->target_count; t++) {
        double deviation = (values[t] - summary->means[t]) * data->target_scales[t];

        distance += deviation * deviation;
    }
    return distance;
}
