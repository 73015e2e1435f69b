/* A node's prediction and size, in words. */
#include "render/summary.h"

#include <float.h>

#include "engine/model/probability.h"

#define MEAN_DIGITS 4
#define MEANS_IN_LINE 4

void dt_write_mean(DtWriter *out, const DtModel *model, uint32_t target, double mean)
{
    const DtNode *root = &model->nodes[0];
    double spread = sqrt(root->impurity / root->weight) / model->targets[target].scale;

    /* A target on a large offset needs digits for the offset as well. */
    double offset_digits = ceil(log10(fabs(mean) / spread)) - 1;

    if (spread == 0)
        offset_digits = 2;
    dt_write_rounded(out, mean, (int)fmin(MEAN_DIGITS + fmax(offset_digits, 0), DBL_DIG));
}

/* Standardized targets have no common unit, so those furthest from their own mean stand out. */
static double prominence(const DtModel *model, int32_t node, uint32_t target)
{
    double mean = dt_node_prediction(model, node).means[target];

    if (model->summary.transform == DT_TRANSFORM_STANDARDIZE)
        mean = (mean - dt_node_prediction(model, 0).means[target]) * model->targets[target].scale;
    return fabs(mean);
}

/* All the targets in their order if they are few, else the most prominent ones. */
static uint32_t pick_targets(const DtModel *model, int32_t node, uint32_t picked[MEANS_IN_LINE])
{
    uint32_t count = 0;
    bool ranks = model->target_count > MEANS_IN_LINE;

    for (uint32_t target = 0; target < model->target_count; target++) {
        double value = prominence(model, node, target);
        uint32_t place = count;

        for (; ranks && place > 0 && prominence(model, node, picked[place - 1]) < value; place--) {
            if (place < MEANS_IN_LINE)
                picked[place] = picked[place - 1];
        }
        if (place < MEANS_IN_LINE)
            picked[place] = target;
        count = DT_MIN(count + 1, MEANS_IN_LINE);
    }
    return count;
}

static void write_means(DtWriter *out, const DtModel *model, int32_t node, const DtWording *wording)
{
    uint32_t picked[MEANS_IN_LINE] = {0};
    uint32_t count = pick_targets(model, node, picked);

    for (uint32_t i = 0; i < count; i++) {
        const char *name = model->target_count == 1 ? "mean" : dt_target_name(model, picked[i]);

        dt_write(out, i > 0 ? ", " : "");
        dt_write_name(out, name, wording->max_name_characters);
        dt_write(out, " ");
        dt_write_mean(out, model, picked[i], dt_node_prediction(model, node).means[picked[i]]);
    }
    dt_write(out, count < model->target_count ? ", ..." : "");
}

void dt_write_prediction(DtWriter *out, const DtModel *model, int32_t node,
                         const DtWording *wording)
{
    int32_t label = dt_node_prediction(model, node).label;

    if (model->summary.task == DT_REGRESSION) {
        write_means(out, model, node, wording);
        return;
    }
    dt_write_label(out, dt_class_text(model, label), wording->max_name_characters);
    dt_write(out, " (");
    dt_write_percent(out, dt_class_probability(model, node, label));
    dt_write(out, ")");
}

static bool has_heavier_class(const DtModel *model, int32_t node)
{
    DtPrediction prediction = dt_node_prediction(model, node);
    double probability = dt_class_probability(model, node, prediction.label);

    for (uint32_t i = 0; i < prediction.share_count; i++) {
        if (dt_probability(prediction.shares[i].weight, prediction.weight) > probability + 1e-9)
            return true;
    }
    return false;
}

bool dt_labels_follow_losses(const DtHost *host, const DtModel *model)
{
    for (int32_t node = 0; node < (int32_t)model->node_count; node = dt_next_shown(model, node)) {
        dt_check_cancel(host);
        if (dt_model_is_leaf(model, node) && has_heavier_class(model, node))
            return true;
    }
    return false;
}

/* Balanced classes leave the total as it was, so the root's classes are looked at too. */
bool dt_is_weighted(const DtModel *model)
{
    const DtNode *root = &model->nodes[0];
    const DtClassShare *shares = model->shares + root->shares.start;

    for (uint32_t i = 0; i < root->shares.count; i++) {
        if (shares[i].weight != (double)shares[i].rows)
            return true;
    }
    return root->weight != (double)root->rows;
}

void dt_write_node_size(DtWriter *out, const DtModel *model, int32_t node)
{
    const DtNode *record = &model->nodes[node];

    dt_write_count(out, record->rows, "row", "rows");
    if (fabs(record->weight / (double)record->rows - 1) > 1e-12) {
        dt_write(out, ", weight ");
        dt_write_rounded(out, record->weight, MEAN_DIGITS);
    }
}
