#include "engine/model/statistics.h"

#include <math.h>
#include <string.h>

#include "engine/model/probability.h"
#include "engine/support/limits.h"

int32_t dt_next_shown(const DtModel *model, int32_t node)
{
    if (dt_model_is_leaf(model, node)) {
        while (model->nodes[node].right != 0)
            node = model->nodes[node].right;
    }
    return node + 1;
}

static double class_weight(const DtClassShare *shares, uint32_t count, int32_t label)
{
    uint32_t low = 0;
    uint32_t high = count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (shares[middle].label == label)
            return shares[middle].weight;
        if (shares[middle].label < label)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

double dt_class_probability(const DtModel *model, int32_t node, int32_t label)
{
    DtPrediction prediction = dt_node_prediction(model, node);

    return dt_probability(class_weight(prediction.shares, prediction.share_count, label),
                          prediction.weight);
}

double dt_root_accuracy(const DtModel *model)
{
    if (model->summary.task != DT_CLASSIFICATION)
        return NAN;
    return dt_class_probability(model, 0, dt_node_prediction(model, 0).label);
}

double dt_node_gain(const DtModel *model, int32_t node)
{
    const DtNode *nodes = model->nodes;
    double children = nodes[node + 1].impurity + nodes[nodes[node].right].impurity;

    return fmax(nodes[node].impurity - children, 0);
}

DtShownTree dt_shown_tree(const DtModel *model)
{
    DtShownTree tree = {.accuracy = NAN};
    int32_t right_depths[DT_MAX_DEPTH + 1] = {0}; /* of the right children yet to be visited */
    int32_t waiting = 0;
    int32_t depth = 0;
    double correct = 0;

    for (int32_t node = 0; node < (int32_t)model->node_count; node = dt_next_shown(model, node)) {
        if (!dt_model_is_leaf(model, node)) {
            right_depths[waiting++] = ++depth;
            continue;
        }

        const DtNode *leaf = &model->nodes[node];

        tree.leaves++;
        tree.depth = DT_MAX(tree.depth, depth);
        tree.cost += leaf->cost;
        correct += class_weight(model->shares + leaf->shares.start, leaf->shares.count,
                                dt_node_prediction(model, node).label);
        if (waiting > 0)
            depth = right_depths[--waiting];
    }
    tree.cost /= model->nodes[0].weight;
    if (model->summary.task == DT_CLASSIFICATION)
        tree.accuracy = dt_probability(correct, model->nodes[0].weight);
    return tree;
}

void dt_importance(const DtModel *model, double *importance)
{
    double total = 0;

    for (uint32_t feature = 0; feature < model->feature_count; feature++)
        importance[feature] = 0;

    for (int32_t node = 0; node < (int32_t)model->node_count; node = dt_next_shown(model, node)) {
        if (dt_model_is_leaf(model, node))
            continue;

        const DtSplit *splits = model->splits + model->nodes[node].split;
        double gain = dt_node_gain(model, node);

        importance[splits[0].feature] += gain;
        for (uint32_t i = 1; i <= model->nodes[node].surrogate_count; i++)
            importance[splits[i].feature] += gain * splits[i].adjusted;
    }

    for (uint32_t feature = 0; feature < model->feature_count; feature++)
        total += importance[feature];
    for (uint32_t feature = 0; total > 0 && feature < model->feature_count; feature++)
        importance[feature] /= total;
}

int32_t dt_find_text(const DtModel *model, const DtText *sorted, uint32_t count, const char *text,
                     size_t length)
{
    uint32_t low = 0;
    uint32_t high = count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const char *candidate = dt_model_text(model, sorted[middle]);
        int order = strncmp(candidate, text, length);

        if (order == 0 && candidate[length] == '\0')
            return (int32_t)middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}
