#include "render/tables.h"

#include <stdlib.h>

#include "engine/model/pruning.h"
#include "engine/model/statistics.h"
#include "render/walk.h"

/* A stable counting sort, by one of the two classes. */
static void sort_cells(const DtHost *host, const DtModel *model, DtConfusionTable *table,
                       bool by_actual)
{
    size_t *next = DT_NEW_ZEROED(host, size_t, model->class_count + 1);
    DtConfusionCell *cells = table->cells;
    DtConfusionCell *sorted = DT_NEW(host, DtConfusionCell, table->count);

    for (size_t i = 0; i < table->count; i++)
        next[(by_actual ? cells[i].actual : cells[i].predicted) + 1]++;
    for (uint32_t label = 0; label < model->class_count; label++)
        next[label + 1] += next[label];
    for (size_t i = 0; i < table->count; i++) {
        dt_check_cancel(host);
        sorted[next[by_actual ? cells[i].actual : cells[i].predicted]++] = cells[i];
    }
    dt_release(host, cells);
    table->cells = sorted;
}

static void merge_equal_cells(DtConfusionTable *table)
{
    size_t count = 0;

    for (size_t i = 0; i < table->count; i++) {
        DtConfusionCell cell = table->cells[i];

        if (count > 0 && table->cells[count - 1].actual == cell.actual &&
            table->cells[count - 1].predicted == cell.predicted) {
            table->cells[count - 1].rows += cell.rows;
            table->cells[count - 1].cv_rows += cell.cv_rows;
        } else {
            table->cells[count++] = cell;
        }
    }
    table->count = count;
}

DtConfusionTable dt_confusion_table(const DtHost *host, const DtModel *model)
{
    size_t capacity = (size_t)model->share_count + model->confusion_count;
    DtConfusionTable table = {DT_NEW(host, DtConfusionCell, capacity), 0};
    DtWalk walk;

    dt_walk_start(&walk, host, model, DT_MAX_DEPTH);
    while (dt_walk_next(&walk)) {
        const DtNode *node = &model->nodes[walk.node];
        const DtClassShare *shares = model->shares + node->shares.start;

        for (uint32_t i = 0; dt_walk_at_end(&walk) && i < node->shares.count; i++)
            table.cells[table.count++] =
                (DtConfusionCell){shares[i].label, node->label, shares[i].rows, 0};
    }
    for (uint32_t i = 0; i < model->confusion_count; i++) {
        const DtConfusion *cell = &model->confusion[i];

        table.cells[table.count++] =
            (DtConfusionCell){cell->actual, cell->predicted, 0, cell->rows};
    }
    sort_cells(host, model, &table, false);
    sort_cells(host, model, &table, true);
    merge_equal_cells(&table);
    return table;
}

double dt_target_gain(const DtModel *model, int32_t node, uint32_t target)
{
    int32_t left = dt_child(model, node, DT_LEFT);
    int32_t right = dt_child(model, node, DT_RIGHT);
    double left_weight = model->nodes[left].weight;
    double right_weight = model->nodes[right].weight;
    double distance = (dt_model_means(model, left)[target] - dt_model_means(model, right)[target]) *
                      model->targets[target].scale;

    return left_weight * (right_weight / (left_weight + right_weight)) * distance * distance;
}

double dt_targets_gain(const DtModel *model, int32_t node)
{
    double gain = 0;

    for (uint32_t target = 0; target < model->target_count; target++)
        gain += dt_target_gain(model, node, target);
    return gain;
}

double *dt_total_target_gains(const DtHost *host, const DtModel *model)
{
    double *totals = DT_NEW_ZEROED(host, double, model->target_count);
    DtWalk walk;

    dt_walk_start(&walk, host, model, DT_MAX_DEPTH);
    while (dt_walk_next(&walk)) {
        for (uint32_t target = 0; !dt_walk_at_end(&walk) && target < model->target_count; target++)
            totals[target] += dt_target_gain(model, walk.node, target);
    }
    return totals;
}

static int compare_ranked(const void *a, const void *b)
{
    const DtRanked *first = a;
    const DtRanked *second = b;

    if (first->value != second->value)
        return first->value > second->value ? -1 : 1;
    return first->index - second->index;
}

DtRanked *dt_rank(const DtHost *host, const double *values, size_t count)
{
    DtRanked *ranked = DT_NEW(host, DtRanked, count);

    for (size_t i = 0; i < count; i++)
        ranked[i] = (DtRanked){isnan(values[i]) ? 0 : values[i], (int32_t)i};
    qsort(ranked, count, sizeof(DtRanked), compare_ranked);
    return ranked;
}

DtRanked *dt_rank_features(const DtHost *host, const DtModel *model)
{
    double *importance = DT_NEW(host, double, model->feature_count);

    dt_importance(model, importance);
    return dt_rank(host, importance, model->feature_count);
}
