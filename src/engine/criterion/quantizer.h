/*
 * How rows become the integer sums that the split search adds and subtracts.
 *
 * Weights, and targets less their mean, are scaled so that a node's add up to nearly 2^61, and are
 * then rounded. A target's rounded value times its row's weight is its amount. Sums of integers are
 * exact: they do not depend on order, a child's histogram is its parent's less its sibling's, and
 * two features that divide the rows alike get the very same gain.
 */
#pragma once

#include "engine/criterion/sums.h"
#include "engine/data/node_stats.h"

/* The criterion of one training, and what it prepares once for all nodes. */
typedef struct DtCriterionSetup {
    DtCriterionName name;
    const double *altered_priors; /* under `loss`, a factor for each class's weight; else NULL */
    const double *x_log_x;        /* of small counts, for entropy */
    int64_t x_log_x_count;
} DtCriterionSetup;

struct DtQuantizer {
    DtSumsLayout layout;
    DtCriterionSetup setup;
    DtData data;

    uint16_t *output_of_label; /* only the classes in the node have an output */
    double *centres;
    double *factors; /* scale a target's deviation from its centre */
    double weight_scale;
    double square_scale;
    double gain_unit; /* turns a gain into the data's own units */
};

/* It has room for any node of these data, but is fitted to none yet. */
DtQuantizer *dt_quantizer_create(const DtHost *host, const DtData *data,
                                 const DtCriterionSetup *setup);
DtQuantizer *dt_quantizer_clone(const DtHost *host, const DtQuantizer *original);

/* Accepts NULL. */
void dt_quantizer_destroy(const DtHost *host, DtQuantizer *quantizer);

/* Chooses the scales for a node's rows. They hold for its descendants too, with fewer bits. */
void dt_quantizer_fit(DtQuantizer *quantizer, const DtData *data, const DtNodeStats *node);

/* Whether a descendant keeps enough bits, and classes, to do without a fit of its own. */
bool dt_quantizer_suits(const DtQuantizer *quantizer, const DtNodeStats *descendant);

/* The quantizer for surrogates; `sides` holds the DtSide of each row of the data. */
DtQuantizer dt_quantizer_of_sides(const DtQuantizer *quantizer, const DtNodeStats *node,
                                  const uint16_t *sides);

/* Sets `sums` to those of the rows. */
void dt_sums_of_rows(const DtHost *host, const DtQuantizer *quantizer, const uint32_t *rows,
                     uint32_t count, int64_t *sums);

/* The same for the node that the quantizer was just fitted to. */
void dt_sums_of_node(const DtHost *host, const DtQuantizer *quantizer, const DtNodeStats *node,
                     const uint32_t *rows, int64_t *sums);

static DT_INLINE int32_t dt_row_output(DtSumsLayout layout, const DtQuantizer *quantizer,
                                       uint32_t row)
{
    uint16_t label = quantizer->data.labels[row];

    return layout.kind == DT_SUMS_OF_SIDES ? label : quantizer->output_of_label[label];
}

/* At least 1, so that no side of a split weighs nothing. */
static DT_INLINE int64_t dt_row_weight(DtSumsLayout layout, const DtQuantizer *quantizer,
                                       uint32_t row)
{
    if (!layout.weighted)
        return 1;

    double weight = dt_data_weight(&quantizer->data, row) * quantizer->weight_scale;

    if (quantizer->setup.altered_priors != NULL)
        weight *= quantizer->setup.altered_priors[quantizer->data.labels[row]];
    return DT_MAX((int64_t)(weight + 0.5), 1);
}

static DT_INLINE const double *dt_row_targets(DtSumsLayout layout, const DtQuantizer *quantizer,
                                              uint32_t row)
{
    return layout.outputs == 1 ? quantizer->data.targets.blocks[0] + row
                               : dt_data_targets(&quantizer->data, row);
}

static DT_INLINE int64_t dt_target_amount(DtSumsLayout layout, double value, double centre,
                                          double factor, int64_t weight)
{
    double scaled = (value - centre) * factor;

    return layout.weighted ? (int64_t)(scaled * (double)weight) : dt_round(scaled);
}

static DT_INLINE void dt_sums_add_row(DtSumsLayout layout, const DtQuantizer *quantizer,
                                      int64_t *restrict sums, uint32_t row)
{
    int64_t weight = dt_row_weight(layout, quantizer, row);

    if (layout.kind != DT_SUMS_OF_TARGETS) {
        dt_sums_add_class(layout, sums, (size_t)dt_row_output(layout, quantizer, row), weight);
        return;
    }

    const double *values = dt_row_targets(layout, quantizer, row);
    double squares = 0;

    for (int32_t t = 0; t < layout.outputs; t++) {
        int64_t amount = dt_target_amount(layout, values[t], quantizer->centres[t],
                                          quantizer->factors[t], weight);

        sums[t] += amount;
        squares += (double)amount * (double)amount;
    }
    sums[layout.outputs]++;
    sums[layout.outputs + 1] += weight;

    /* Rounded up, since an upper bound on the gain is made from it. */
    sums[layout.outputs + 2] += (int64_t)(squares * quantizer->square_scale / (double)weight) + 1;
}
