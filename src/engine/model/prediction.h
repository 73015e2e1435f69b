/* What a node predicts. Scoring, the reading functions and the renderers all ask here. */
#pragma once

#include "engine/model/model.h"
#include "engine/model/probability.h"

typedef struct DtPrediction {
    const double *means; /* in regression: one for each target */

    /* In classification. A class's probability is its share of `weight`. */
    int32_t label;
    const DtClassShare *shares; /* by rising label; only the classes present */
    uint32_t share_count;
    double weight;
} DtPrediction;

/* Inline, so that a caller pays only for the fields that it reads. */
static inline DtPrediction dt_node_prediction(const DtModel *model, int32_t node)
{
    const DtNode *record = &model->nodes[node];

    return (DtPrediction){.means = dt_model_means(model, node),
                          .label = record->label,
                          .shares = model->shares + record->shares.start,
                          .share_count = record->shares.count,
                          .weight = record->weight};
}

/* 0 for a label that the shares lack, or that is no class at all. */
static inline double dt_class_weight(const DtClassShare *shares, uint32_t count, int32_t label)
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

static inline double dt_class_probability(const DtModel *model, int32_t node, int32_t label)
{
    DtPrediction prediction = dt_node_prediction(model, node);

    return dt_probability(dt_class_weight(prediction.shares, prediction.share_count, label),
                          prediction.weight);
}
