/* The curve of error by size, which training in memory and in passes both add their folds to. */
#include "engine/validate/crossval.h"

#include <float.h>
#include <math.h>

/* Below this share of the squares, a variance is rounding error. */
#define VARIANCE_NOISE 1e-14

DtFoldLosses dt_fold_losses(const DtHost *host, DtPool *pool, const DtTreeNode *root)
{
    DtFoldLosses fold = {0};
    DtRanking ranking = dt_rank_nodes(host, root);
    size_t reached = 0;

    for (int32_t index = 0; index < ranking.count; index++)
        reached += ranking.nodes[index].node->held_out_loss != NULL;
    fold.nodes = DT_POOL_NEW(host, pool, const DtHeldOutLoss *, reached);

    for (int32_t index = 0; index < ranking.count; index++) {
        const DtRankedNode *ranked = &ranking.nodes[index];
        DtHeldOutLoss *loss = ranked->node->held_out_loss;

        if (loss == NULL)
            continue;
        loss->leaf_from = ranked->alpha - ranking.tolerance;
        loss->leaf_until =
            index == 0 ? INFINITY : ranking.nodes[ranked->parent].alpha - ranking.tolerance;
        if (loss->leaf_from < loss->leaf_until)
            fold.nodes[fold.count++] = loss;
    }
    dt_release(host, ranking.nodes);
    return fold;
}

DtCurve dt_curve_create(const DtHost *host, DtSequence sequence, const DtOptions *options,
                        bool classifies)
{
    DtCurve curve = {
        .sequence = sequence,
        .options = options,
        .classifies = classifies,
        .fold_alphas = DT_NEW(host, double, sequence.count),
        .ranges = DT_NEW_ZEROED(host, DtLossSums, 2 * (size_t)sequence.count),
        .one_repeat = DT_NEW(host, DtSize, sequence.count),
    };

    for (int32_t size = 0; size < sequence.count; size++) {
        DtSize *sizes = sequence.sizes;

        /* CART's choice: the geometric middle of the alphas at which this size is the best. */
        curve.fold_alphas[size] =
            size == 0 ? DBL_MAX : sqrt(sizes[size].alpha) * sqrt(sizes[size - 1].alpha);
        sizes[size].validation = (DtValidation){0};
    }
    return curve;
}

static bool alpha_is_asked(const DtCurve *curve)
{
    return curve->options->pruning.rule == DT_PRUNE_ALPHA ||
           curve->options->pruning.rule == DT_PRUNE_NONE;
}

double dt_curve_fold_alpha(const DtCurve *curve, int32_t shown_size)
{
    DtPruning pruning = curve->options->pruning;

    if (!alpha_is_asked(curve))
        return curve->fold_alphas[shown_size];
    return dt_pruning_keeps_all(pruning) ? -INFINITY : fmin(pruning.alpha, DBL_MAX);
}

static int32_t first_size_below(const DtCurve *curve, double alpha)
{
    int32_t low = 0;

    for (int32_t high = curve->sequence.count; low < high;) {
        int32_t middle = low + (high - low) / 2;

        if (curve->fold_alphas[middle] < alpha)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/*
 * Adds a node's losses to the range of sizes at which it is a leaf, in O(log n). Adding them at one
 * end and subtracting them at the other would be quicker, but would lose digits.
 */
static void add_node(DtCurve *curve, const DtHeldOutLoss *loss)
{
    int32_t low = curve->sequence.count + first_size_below(curve, loss->leaf_until);
    int32_t high = curve->sequence.count + first_size_below(curve, loss->leaf_from);

    for (; low < high; low /= 2, high /= 2) {
        if (low % 2 == 1)
            dt_loss_sums_add(&curve->ranges[low++], &loss->sums);
        if (high % 2 == 1)
            dt_loss_sums_add(&curve->ranges[--high], &loss->sums);
    }
}

static DtValidation figures_of(const DtCurve *curve, const DtLossSums *sums)
{
    double variance =
        sums->v_squared - 2 * sums->v * sums->u_times_v + sums->v * sums->v * sums->u_squared;
    DtValidation figures = {NAN, NAN, NAN};

    if (curve->sequence.sizes[0].cost > 0) {
        figures.error = sums->v;
        figures.se = variance > VARIANCE_NOISE * sums->v_squared ? sqrt(variance) : 0;
    }
    if (curve->classifies)
        figures.accuracy = fmin(sums->correct_weight / sums->weight, 1);
    return figures;
}

static void add_figures(DtValidation *sum, DtValidation figures)
{
    sum->error += figures.error;
    sum->se += figures.se;
    sum->accuracy += figures.accuracy;
}

void dt_curve_add_fold(const DtHost *host, DtCurve *curve, DtFoldLosses fold)
{
    double asked_alpha = dt_curve_fold_alpha(curve, 0);

    for (size_t i = 0; i < fold.count; i++) {
        add_node(curve, fold.nodes[i]);
        if (dt_is_leaf_at(fold.nodes[i], asked_alpha))
            dt_loss_sums_add(&curve->asked_losses, &fold.nodes[i]->sums);
        dt_check_cancel(host);
    }
}

void dt_curve_end_repeat(DtCurve *curve)
{
    int32_t count = curve->sequence.count;

    add_figures(&curve->asked, figures_of(curve, &curve->asked_losses));
    for (int32_t range = 2; range < 2 * count; range++)
        dt_loss_sums_add(&curve->ranges[range], &curve->ranges[range / 2]);
    for (int32_t size = 0; size < count; size++) {
        curve->one_repeat[size].validation = figures_of(curve, &curve->ranges[count + size]);
        add_figures(&curve->sequence.sizes[size].validation, curve->one_repeat[size].validation);
    }

    DtPruning least_error = {.rule = DT_PRUNE_MIN};

    curve->sequence.sizes[dt_choose_size(curve->one_repeat, count, 0, least_error)].wins++;
    memset(curve->ranges, 0, 2 * (size_t)count * sizeof(DtLossSums));
    curve->asked_losses = (DtLossSums){0};
}

static void average_figures(DtValidation *sum, int32_t repeats)
{
    *sum = (DtValidation){sum->error / repeats, sum->se / repeats, sum->accuracy / repeats};
}

void dt_count_confusion(const DtHost *host, DtConfusionMatrix *matrix, const DtHeldOutLoss *leaf,
                        const DtClassShare *classes, uint32_t class_count)
{
    for (const DtClassShare *each = classes; each < classes + class_count; each++)
        dt_confusion_add(host, matrix, (DtConfusion){each->rows, each->label, leaf->label});
}

DtChoice dt_curve_finish(DtCurve *curve)
{
    DtSequence sequence = curve->sequence;

    average_figures(&curve->asked, curve->options->repeats);
    for (int32_t size = 0; size < sequence.count; size++)
        average_figures(&sequence.sizes[size].validation, curve->options->repeats);

    DtChoice choice = dt_choose_subtree(sequence, curve->options->pruning);

    choice.validation =
        alpha_is_asked(curve) ? curve->asked : sequence.sizes[choice.size].validation;
    return choice;
}
