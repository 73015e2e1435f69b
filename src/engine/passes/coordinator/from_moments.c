#include "engine/passes/coordinator/from_moments.h"

static void summarize_classes(DtNodeStats *summary, const DtMoments *classes)
{
    summary->share_count = 0;
    for (int32_t label = 0; label < summary->class_count; label++) {
        const DtMoments *weights = &classes[label];

        summary->class_weights[label] = 0;
        if (weights->rows == 0)
            continue;
        summary->shares[summary->share_count++] = (DtClassShare){
            .weight = dt_moments_weight(weights), .rows = (int64_t)weights->rows, .label = label};
    }
    dt_node_stats_from_shares(summary);
}

static void summarize_targets(DtNodeStats *summary, DtNodeMoments moments, const double *scales)
{
    summary->rows = (int64_t)moments.training->rows;
    summary->weight = dt_moments_weight(moments.training);
    summary->impurity = 0;
    summary->pure = true;
    for (int32_t t = 0; t < summary->target_count; t++) {
        const DtMoments *target = &moments.targets[t];

        summary->means[t] = dt_moments_mean(target);
        summary->lows[t] = target->low;
        summary->highs[t] = target->high;
        summary->squares[t] = dt_moments_squares(target);
        summary->impurity += summary->squares[t] * scales[t] * scales[t];
        summary->pure &= target->low == target->high;
    }
    summary->cost = summary->impurity;
}

void dt_node_stats_from_moments(DtCoordinator *job, DtNodeMoments moments)
{
    if (job->layout.classes > 0)
        summarize_classes(job->summary, moments.training);
    else
        summarize_targets(job->summary, moments, job->data.target_scales);
}

/* Sums over the rows, with w a row's weight in the search and d its distance from the mean. */
typedef struct WeightSums {
    double w;
    double w_squared;
    double w_d;
    double w_squared_d;
} WeightSums;

static double emphasis_of(const DtCoordinator *job, uint32_t label)
{
    return job->measure.altered_priors != NULL ? job->measure.altered_priors[label] : 1;
}

static WeightSums weight_sums_of_classes(const DtCoordinator *job, const DtMoments *classes)
{
    WeightSums sums = {0};

    for (uint32_t label = 0; label < job->layout.classes; label++) {
        double weight = dt_moments_weight(&classes[label]) * emphasis_of(job, label);

        sums.w_d += 2 * sums.w * weight;
        sums.w += weight;
    }
    sums.w_d /= sums.w;
    for (uint32_t label = 0; label < job->layout.classes; label++) {
        double emphasis = emphasis_of(job, label);
        double squares = dt_moments_total(&classes[label]) * emphasis * emphasis;
        double share = dt_moments_weight(&classes[label]) * emphasis / sums.w;

        sums.w_squared += squares;
        sums.w_squared_d += squares * fmax(2 * (1 - share) - sums.w_d / sums.w, 0);
    }
    return sums;
}

static WeightSums weight_sums_of_targets(const DtCoordinator *job, DtNodeMoments moments)
{
    WeightSums sums = {job->summary->weight, dt_moments_total(moments.training),
                       job->summary->impurity, 0};

    for (uint32_t t = 0; t < job->layout.targets; t++) {
        const DtMoments *heavier = &moments.heavier_targets[t];
        double shift = heavier->mean - moments.targets[t].mean; /* they have one origin */
        double scale = job->data.target_scales[t];

        sums.w_squared_d +=
            (dt_moments_squares(heavier) + shift * shift * sums.w_squared) * scale * scale;
    }
    return sums;
}

double dt_design_effect_from_moments(const DtCoordinator *job, DtNodeMoments moments)
{
    if (!dt_layout_shape(&job->layout).weighted)
        return 1;

    WeightSums sums = job->layout.classes > 0 ? weight_sums_of_classes(job, moments.training)
                                              : weight_sums_of_targets(job, moments);

    if (!(sums.w_d > 0))
        return 1;
    return (double)job->summary->rows *
           fmax(sums.w_squared / sums.w / sums.w, sums.w_squared_d / sums.w_d / sums.w);
}

/* For rows whose losses, over R(root), have these moments by weight and by squared weight. */
DtLossSums dt_losses_from_moments(const DtCoordinator *job, const DtMoments *moments)
{
    double per_weight = 1 / job->scoring.total_weight;
    double u_squared = dt_moments_weight(&moments[1]) * per_weight * per_weight;
    double mean = dt_moments_mean(&moments[1]);

    return (DtLossSums){
        .v = dt_moments_total(&moments[0]) * per_weight,
        .v_squared =
            dt_moments_squares(&moments[1]) * per_weight * per_weight + u_squared * mean * mean,
        .u_times_v = u_squared * mean,
        .u_squared = u_squared,
        .weight = dt_moments_weight(&moments[0]),
    };
}

/* The rows of one class all have the same loss. */
static DtLossSums losses_of_class(const DtCoordinator *job, uint16_t label,
                                  const DtMoments *weights)
{
    DtData one_row = job->data;
    DtLossFunction scoring = job->scoring;
    DtMoments moments[2] = {0};

    one_row.labels = &label;
    scoring.data = &one_row;

    double loss =
        scoring.root_cost > 0 ? dt_row_loss(&scoring, job->summary, 0) / scoring.root_cost : 0;

    dt_moments_add(&moments[0], loss, dt_moments_weight(weights));
    dt_moments_add(&moments[1], loss, dt_moments_total(weights));

    DtLossSums sums = dt_losses_from_moments(job, moments);

    sums.correct_weight = label == job->summary->label ? sums.weight : 0;
    return sums;
}

DtHeldOutLoss *dt_held_out_loss_from_moments(DtCoordinator *job, DtNodeMoments moments)
{
    uint32_t present = 0;

    for (uint32_t label = 0; label < DT_MAX(job->layout.classes, 1); label++)
        present += moments.held_out[label].rows > 0;
    if (present == 0)
        return NULL;

    DtCountedVisit *counted = DT_POOL_NEW(job->host, &job->pool, DtCountedVisit, 1);
    DtClassShare *classes = DT_POOL_NEW(job->host, &job->pool, DtClassShare, present);

    *counted = (DtCountedVisit){.visit.label = job->summary->label, .classes = classes};
    for (uint32_t label = 0; label < job->layout.classes; label++) {
        const DtMoments *weights = &moments.held_out[label];

        if (weights->rows == 0)
            continue;

        DtLossSums losses = losses_of_class(job, (uint16_t)label, weights);

        dt_loss_sums_add(&counted->visit.losses, &losses);
        classes[counted->class_count++] =
            (DtClassShare){.rows = (int64_t)weights->rows, .label = (int32_t)label};
    }
    return &counted->visit;
}
