#include "engine/split/handicap.h"

#include <math.h>

#include "engine/split/subsets.h"

#define HANDICAP_FACTOR 1.25

static bool has_many_levels(const DtData *data, uint32_t feature, const uint32_t *rows,
                            uint32_t count)
{
    double seen[DT_FEW_LEVELS];
    int seen_count = 0;

    for (uint32_t i = 0; i < count; i++) {
        double level = dt_data_value(data, rows[i], feature);
        bool known = isnan(level);

        for (int j = 0; j < seen_count; j++)
            known |= seen[j] == level;
        if (known)
            continue;
        if (seen_count == DT_FEW_LEVELS)
            return true;
        seen[seen_count++] = level;
    }
    return false;
}

const bool *dt_find_handicapped(const DtHost *host, DtPool *pool, const DtData *data,
                                const uint32_t *rows, uint32_t count)
{
    bool *handicapped = NULL;

    for (uint32_t feature = 0; feature < data->feature_count; feature++) {
        if (data->features[feature].level_count <= DT_FEW_LEVELS)
            continue;
        dt_check_cancel(host);
        if (!has_many_levels(data, feature, rows, count))
            continue;
        if (handicapped == NULL)
            handicapped = memset(DT_POOL_NEW(host, pool, bool, data->feature_count), 0,
                                 data->feature_count * sizeof(bool));
        handicapped[feature] = true;
    }
    return handicapped;
}

/* Classes are weighed as the search weighs them, which `loss` makes differ from the summary. */
static double distance_from_mean(const DtCriterion *criterion, const int64_t *total, double weight,
                                 double gini, const DtNodeStats *node, uint32_t row)
{
    if (criterion->shape.kind == DT_GAIN_SQUARES)
        return dt_distance_from_node(node, &criterion->data, row);

    double share = (double)total[dt_row_column(criterion->shape, criterion, row)] / weight;

    return fmax(2 * (1 - share) - gini, 0);
}

double dt_design_effect_of_rows(const DtCriterion *criterion, const int64_t *total,
                                const DtNodeStats *node, const uint32_t *rows, uint32_t count)
{
    DtShape shape = criterion->shape;
    double weight = (double)dt_sums_weight(shape, total);
    double gini = dt_sums_scatter(shape, criterion, total) / weight;

    /* Taken as shares of the node's weight and scatter, no term exceeds 1. */
    double mean_distance = shape.kind == DT_GAIN_SQUARES ? node->impurity / node->weight : gini;
    DtGrid grid = dt_grid(count, 2);
    DtExactSum of_weight = {0};
    DtExactSum of_scatter = {0};

    if (!shape.weighted || mean_distance <= 0)
        return 1;
    for (uint32_t i = 0; i < count; i++) {
        double share = (double)dt_row_weight(shape, criterion, rows[i]) / weight;
        double distance = distance_from_mean(criterion, total, weight, gini, node, rows[i]);

        dt_exact_add(&of_weight, grid, share * share);
        dt_exact_add(&of_scatter, grid, share * fmin(share * distance / mean_distance, 1));
    }
    return count * fmax(dt_exact_value(of_weight), dt_exact_value(of_scatter));
}

/*
 * The gain expected from telling all the levels apart, if they mean nothing.
 * `smallness` runs from 0 for large levels to 1 for a row in each, when all the impurity is gained.
 */
static double chance_gain(const DtCriterion *criterion, const DtLevelTable *table, double smallness)
{
    DtShape shape = criterion->shape;
    double impurity = dt_sums_impurity(criterion, table->total);
    int classes = 0;

    if (shape.kind != DT_GAIN_ENTROPY)
        return smallness * impurity;

    /* For large levels, twice the gain in entropy is a chi-squared statistic. */
    for (int32_t column = 0; column < shape.columns; column++)
        classes += table->total[column] > 0;

    double for_large_levels = (classes - 1) * (double)dt_sums_weight(shape, table->total) / 2;

    return smallness * (smallness * impurity + (1 - smallness) * for_large_levels);
}

double dt_handicap(const DtCriterion *criterion, const DtLevelTable *table, double design_effect)
{
    /* Unequal weights act as fewer rows would. */
    double rows = (double)dt_sums_rows(criterion->shape, table->total);
    double smallness = fmin(design_effect * (table->level_count - 1) / (rows - 1), 1);

    return HANDICAP_FACTOR * chance_gain(criterion, table, smallness);
}
