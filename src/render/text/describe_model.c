/* The title and facts at the head of a report. A fact whose function writes nothing is left out. */
#include "render/text/describe.h"

#include "engine/model/pruning.h"

#define FIGURE_DIGITS 3
#define NAMES_IN_LINE 5

typedef struct Subject {
    const DtModel *model;
    DtShownTree tree;
} Subject;

void dt_write_title(DtWriter *out, const DtModel *model, const DtWording *wording)
{
    if (model->target_count > 1) {
        dt_write(out, "Multivariate regression tree for ");
        dt_write_count(out, model->target_count, "target", "targets");
        return;
    }
    dt_write(out, model->summary.task == DT_CLASSIFICATION ? "Classification" : "Regression");
    dt_write(out, " tree for ");
    dt_write_name(out, dt_target_name(model, 0), wording->max_name_characters);
}

static void write_r_squared(DtWriter *out, double relative_error)
{
    dt_write_rounded(out, round(fmax(1 - relative_error, 0) * 10000) / 100, 4);
    dt_write(out, "%");
}

/* An accuracy says little without that of guessing, which is 95% for a class of 5%. */
static void write_accuracy(DtWriter *out, const DtModel *model, double accuracy)
{
    dt_write(out, dt_is_weighted(model) ? "weighted accuracy " : "accuracy ");
    dt_write_percent(out, accuracy);
    dt_write(out, " (root alone ");
    dt_write_percent(out, dt_root_accuracy(model));
    dt_write(out, ")");
}

void dt_write_headline(DtWriter *out, const DtModel *model)
{
    const DtValidation *validation = &model->summary.validation;
    DtShownTree tree = dt_shown_tree(model);
    double error = dt_relative_cost(model, tree.cost);

    dt_write_count(out, model->nodes[0].rows, "row, ", "rows, ");
    dt_write_count(out, tree.leaves, "leaf", "leaves");
    if (model->summary.task == DT_CLASSIFICATION) {
        bool validated = !isnan(validation->accuracy);

        dt_write(out, validated ? ", cross-validated " : ", training ");
        write_accuracy(out, model, validated ? validation->accuracy : tree.accuracy);
    } else if (!isnan(error)) {
        dt_write(out, ", R\u00b2 ");
        write_r_squared(out, error);
        if (!isnan(validation->error)) {
            dt_write(out, ", cross-validated relative error ");
            dt_write_rounded(out, validation->error, FIGURE_DIGITS);
        }
    }
}

void dt_write_folds(DtWriter *out, const DtModel *model)
{
    if (model->summary.folds == model->nodes[0].rows)
        dt_write(out, "leave-one-out");
    else
        dt_write_count(out, model->summary.folds, "fold", "folds");
    if (model->summary.repeats > 1)
        dt_writef(out, ", %d repeats", model->summary.repeats);
}

static void write_data(DtWriter *out, const Subject *subject)
{
    const DtModel *model = subject->model;

    dt_write_node_size(out, model, 0);
    dt_write(out, ", ");
    dt_write_count(out, model->feature_count, "feature", "features");
    if (model->summary.task == DT_CLASSIFICATION) {
        dt_write(out, ", ");
        dt_write_count(out, model->class_count, "class", "classes");
    }
    if (model->summary.rows_skipped > 0) {
        dt_write(out, "; ");
        dt_write_count(out, model->summary.rows_skipped, "row skipped", "rows skipped");
    }
    dt_write(out, model->summary.in_passes ? "; trained in passes" : "");
}

static void write_left_out(DtWriter *out, const Subject *subject)
{
    const DtModel *model = subject->model;

    for (uint32_t i = 0; i < DT_MIN(model->left_out_count, NAMES_IN_LINE); i++) {
        dt_write(out, i > 0 ? ", " : "");
        dt_write_name(out, dt_model_text(model, model->left_out[i].column), DT_UNLIMITED);
    }
    if (model->left_out_count > NAMES_IN_LINE)
        dt_writef(out, " and %u more", model->left_out_count - NAMES_IN_LINE);
}

static void write_transform(DtWriter *out, const Subject *subject)
{
    static const char *const names[] = {
        [DT_TRANSFORM_NONE] = "",
        [DT_TRANSFORM_CHORD] = "chord",
        [DT_TRANSFORM_HELLINGER] = "Hellinger",
        [DT_TRANSFORM_PROFILE] = "profile",
        [DT_TRANSFORM_STANDARDIZE] = "standardized; means are in the targets' own units",
    };

    dt_write(out, names[subject->model->summary.transform]);
}

static void write_weights(DtWriter *out, const Subject *subject)
{
    if (dt_is_weighted(subject->model))
        dt_write(out, "predictions and errors go by weight, not by rows");
}

static void write_labels(DtWriter *out, const Subject *subject)
{
    if (dt_labels_follow_losses(out->formatter->host, subject->model))
        dt_write(out, "of least expected loss, which is not always the most probable");
}

static bool saw_missing(const DtModel *model)
{
    for (int32_t node = 0; node < (int32_t)model->node_count; node = dt_next_shown(model, node)) {
        if (!dt_model_is_leaf(model, node) && dt_chosen_split(model, node)->saw_missing)
            return true;
    }
    return false;
}

static void write_missing(DtWriter *out, const Subject *subject)
{
    static const char *const rules[] = {
        [DT_MISSING_MAJORITY] = "go to the larger side",
        [DT_MISSING_LEARN] = "go to the side that training found best",
        [DT_MISSING_SURROGATE] = "follow surrogate splits, or else go to the larger side",
    };

    if (saw_missing(subject->model))
        dt_write(out, rules[subject->model->summary.missing]);
}

static void write_size(DtWriter *out, const Subject *subject)
{
    double alpha = subject->model->summary.alpha;

    dt_write_count(out, subject->tree.leaves, "leaf", "leaves");
    dt_writef(out, ", depth %d", subject->tree.depth);
    if (alpha > 0) {
        dt_write(out, ", alpha ");
        dt_write_rounded(out, alpha, FIGURE_DIGITS);
    }
}

/* Either figure may be NaN. */
static void write_fit(DtWriter *out, const DtModel *model, double accuracy, double error)
{
    if (!isnan(accuracy))
        write_accuracy(out, model, accuracy);
    if (isnan(error))
        return;
    dt_write(out, isnan(accuracy) ? "" : ", ");
    dt_write(out, isnan(accuracy) && dt_is_weighted(model) ? "weighted " : "");
    dt_write(out, "relative error ");
    dt_write_rounded(out, error, FIGURE_DIGITS);
}

static void write_training(DtWriter *out, const Subject *subject)
{
    double error = dt_relative_cost(subject->model, subject->tree.cost);

    write_fit(out, subject->model, subject->tree.accuracy, error);
    if (!isnan(error) && subject->model->summary.task == DT_REGRESSION) {
        dt_write(out, ", R-squared ");
        write_r_squared(out, error);
    }
}

static void write_validation(DtWriter *out, const Subject *subject)
{
    const DtSummary *summary = &subject->model->summary;

    if (summary->folds == 0) {
        dt_write(out, "none");
        return;
    }
    write_fit(out, subject->model, summary->validation.accuracy, summary->validation.error);
    if (!isnan(summary->validation.error)) {
        dt_write(out, " +/- ");
        dt_write_rounded(out, summary->validation.se, FIGURE_DIGITS - 1);
    }
    dt_write(out, out->length == 0 ? "no figures for this tree (" : " (");
    dt_write_folds(out, subject->model);
    dt_write(out, ")");
}

/* With two classes of 50 rows, the held-out row's class has 49, so the root is always wrong. */
static void write_leave_one_out_artefact(DtWriter *out, const Subject *subject)
{
    const DtModel *model = subject->model;
    double root_accuracy = dt_root_accuracy(model) * (1 - DT_TOLERANCE);

    if (model->summary.folds == model->nodes[0].rows &&
        model->summary.validation.accuracy < root_accuracy &&
        model->sizes[0].validation.accuracy < root_accuracy)
        dt_write(out, "leaving a row out makes its class the rarer one, so leave-one-out "
                      "understates the accuracy of a tree that finds little");
}

/* Training can validate the very alpha asked for; dtree_prune has only its size's error. */
static void write_validated_alpha(DtWriter *out, const Subject *subject)
{
    const DtModel *model = subject->model;
    const DtSummary *summary = &model->summary;

    if (isnan(summary->validation.error) || !out->formatter->has_option(model, "alpha"))
        return;
    if (summary->shown_size < (int32_t)model->size_count &&
        summary->validation.error == model->sizes[summary->shown_size].validation.error)
        dt_write(out, "this size of tree, as in dtree_cv; train with the option \"alpha\" to "
                      "prune each fold's tree at that alpha");
    else
        dt_write(out, "each fold's tree pruned at this alpha");
    dt_write(out, summary->folds == model->nodes[0].rows ? " (the jackknife)" : "");
}

static void write_best_sizes(DtWriter *out, const Subject *subject)
{
    const DtModel *model = subject->model;

    if (!dt_has_cv_errors(model))
        return;
    if (dt_keeps_least_error(model)) {
        dt_write_count(out, dt_best_size(model, DT_PRUNE_MIN)->leaves, "leaf", "leaves");
        dt_write(out, " by min, ");
        dt_write_integer(out, dt_best_size(model, DT_PRUNE_1SE)->leaves);
    } else {
        dt_write(out, "over ");
        dt_write_count(out, model->sizes[model->size_count - 1].leaves, "leaf", "leaves");
        dt_write(out, " by min, ");
        dt_write_integer(out, model->summary.one_se_leaves);
    }
    dt_write(out, " by 1se");
}

const DtFact *dt_facts(const DtFormatter *formatter, const DtModel *model)
{
    static const struct {
        const char *name;
        void (*write)(DtWriter *out, const Subject *subject);
    } kinds[] = {
        {"Data", write_data},
        {"Left out", write_left_out},
        {"Transform", write_transform},
        {"Weights", write_weights},
        {"Labels", write_labels},
        {"Missing values", write_missing},
        {"Tree", write_size},
        {"Training", write_training},
        {"Cross-validation", write_validation},
        {"Validated", write_validated_alpha},
        {"Note", write_leave_one_out_artefact},
        {"Best size", write_best_sizes},
    };
    size_t kind_count = sizeof(kinds) / sizeof(kinds[0]);
    DtFact *facts = DT_NEW_ZEROED(formatter->host, DtFact, kind_count + 1);
    Subject subject = {model, dt_shown_tree(model)};
    size_t count = 0;

    for (size_t kind = 0; kind < kind_count; kind++) {
        DtWriter value = dt_writer(formatter);

        kinds[kind].write(&value, &subject);
        if (value.length > 0)
            facts[count++] = (DtFact){kinds[kind].name, value.text};
    }
    return facts;
}
