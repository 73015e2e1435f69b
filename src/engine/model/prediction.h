/* What a node predicts. Scoring, the reading functions and the renderers all ask here. */
#pragma once

#include "engine/model/model.h"

typedef struct DtPrediction {
    const double *means; /* in regression: one for each target */

    /* In classification. A class's probability is its share of `weight`. */
    int32_t label;
    const DtClassShare *shares; /* by rising label; classes of no rows are left out */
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

/* From dt_node_prediction. It is 0 for a label that the node lacks, or that is no class at all. */
double dt_class_probability(const DtModel *model, int32_t node, int32_t label);
