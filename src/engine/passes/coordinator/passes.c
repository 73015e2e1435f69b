#include "engine/passes/coordinator/passes.h"

#include "engine/data/scales.h"
#include "engine/passes/coordinator/advance.h"
#include "engine/passes/coordinator/ask.h"
#include "engine/passes/coordinator/fetch.h"
#include "engine/passes/coordinator/finish.h"
#include "engine/passes/coordinator/from_moments.h"
#include "engine/passes/coordinator/sample.h"
#include "engine/passes/spill/store.h"
#include "engine/train/findings.h"

/* Gini squares counts of rows in 64 bits, and weights in 128. More rows count as weights of 1. */
#define MAX_UNWEIGHTED_ROWS INT32_MAX

/* A packed reply must fit one value, also as text. */
#define MAX_REPLY_BYTES ((size_t)256 * 1024 * 1024)

#define IN_MEMORY_HINT "raise dtree.max_memory so that the rows fit."

/*
 * A reply may exist twice while it is merged, and be joined by up to three times its size in slices
 * that wait and twice in those being made. Nodes and trees have the memory to themselves.
 */
DtAllowance dt_allowance(size_t free_bytes)
{
    return (DtAllowance){.reply_bytes = DT_MIN(free_bytes / 8, MAX_REPLY_BYTES),
                         .node_bytes = free_bytes / 8 * 7,
                         .tree_bytes = free_bytes / 3 * 2};
}

void dt_check_options_for_passes(const DtHost *host, const DtOptions *options, int64_t rows)
{
    if (options->missing == DT_MISSING_SURROGATE)
        dt_fail(host, DT_ERROR_PASSES, "Use {\"missing\": \"learn\"}, or " IN_MEMORY_HINT,
                "surrogate splits cannot be found in passes");
    if (options->folds == rows)
        dt_fail(host, DT_ERROR_PASSES, "Use {\"cv\": 10}, or " IN_MEMORY_HINT,
                "leave-one-out validation cannot be done in passes");
    if (options->folds * options->repeats >= DT_MAX_TREES_IN_PASSES)
        dt_fail(host, DT_ERROR_PASSES, "Use fewer folds or repeats, or " IN_MEMORY_HINT,
                "at most %d folds can be validated in passes, over all repeats",
                DT_MAX_TREES_IN_PASSES - 1);
}

static const DtColumn *features_in_order(const DtHost *host, const DtSchema *schema)
{
    DtColumn *features = DT_NEW(host, DtColumn, schema->feature_count);

    for (uint32_t f = 0; f < schema->feature_count; f++) {
        features[f] = schema->features[f];
        features[f].position = f;
    }
    return features;
}

static void describe_rows(DtCoordinator *job)
{
    static const double some_weight = 1;
    const DtRemoteSet *set = job->set;
    const DtSchema *schema = &set->schema;
    const DtOptions *options = &job->options;
    bool classifies = schema->task == DT_CLASSIFICATION;

    job->layout = (DtRowLayout){
        .features = schema->feature_count,
        .classes = classifies ? schema->targets[0].level_count : 0,
        .targets = classifies ? 0 : schema->target_count,
        .folds = (uint32_t)options->folds,
        .repeats = (uint32_t)options->repeats,
        .folds_are_given = set->has_folds,
        .has_weights = set->has_weights || options->class_weights != NULL ||
                       options->balance_classes || (classifies && set->rows > MAX_UNWEIGHTED_ROWS),
        .seed = options->seed,
    };
    job->data = (DtData){
        .row_count = (uint32_t)DT_MIN(set->rows, DT_MAX_ROWS_IN_MEMORY),
        .feature_count = schema->feature_count,
        .features = features_in_order(job->host, schema),
        .class_count = (int32_t)job->layout.classes,
        .target_count = (int32_t)job->layout.targets,
        .target_scales = classifies ? NULL : dt_unit_scales(job->host, schema->target_count),
        .weights = job->layout.has_weights ? &some_weight : NULL,
    };
    job->measure = dt_measure_prepare(job->host, &job->data, options);
    job->layout.has_altered_priors = job->measure.altered_priors != NULL;
}

/* Turns the summary of all rows into what it is under the class weights. */
static void weigh_classes(DtCoordinator *job)
{
    DtNodeStats *all = job->summary;

    dt_expect_same_rows(job, all->share_count == job->layout.classes);
    if (job->options.balance_classes)
        job->options.class_weights = dt_balancing_weights(job->host, all);
    if (job->options.class_weights == NULL)
        return;
    for (uint32_t label = 0; label < job->layout.classes; label++)
        all->shares[label].weight *= job->options.class_weights[label];
    dt_node_stats_from_shares(all);
}

/* The first pass leaves a summary of all rows in the job, and a sample of them. */
static void survey_rows(DtCoordinator *job)
{
    const double *class_weights = job->options.class_weights;
    DtTopNode root = {0};

    job->options.class_weights = NULL;

    DtPassRequest request = dt_start_request(job);

    job->options.class_weights = class_weights;
    dt_ask_for_stats(&request, dt_request_about(job, &request, &root));
    dt_ask_for_sample(job, &request);

    DtPassReply reply = dt_run_pass(job, &request);
    DtNodeMoments moments = dt_node_moments(&job->layout, reply.moments);

    dt_take_sample(job, &reply);
    dt_node_stats_from_moments(job, moments);
    if (job->layout.classes > 0) {
        weigh_classes(job);
    } else {
        job->data.target_scales = dt_target_scales(job->host, &job->set->schema, job->summary);
        dt_node_stats_from_moments(job, moments);
    }
    dt_reply_destroy(job->host, &reply);
    dt_pass_request_destroy(job->host, &request);
}

static void plant_trees(DtCoordinator *job)
{
    const DtHost *host = job->host;
    uint32_t trees = dt_layout_trees(&job->layout);
    DtCriterion *criterion = dt_criterion_create(host, &job->data, &job->measure);
    DtCodeRange *codes = DT_NEW_ZEROED(host, DtCodeRange, job->layout.features);

    job->scoring = dt_loss_function(host, &job->data, &job->options, job->summary->weight,
                                    job->summary->cost / job->summary->weight);
    dt_criterion_fit(criterion, &job->data, job->summary);
    for (uint32_t f = 0; f < job->layout.features; f++) {
        const DtColumn *column = &job->data.features[f];

        codes[f].last =
            (dt_is_categorical(column->type) ? DT_MAX(column->level_count, 1) : DT_MISSING_CODE) -
            1;
    }
    job->trees = DT_NEW_ZEROED(host, DtTopTree, trees);
    for (uint32_t tree = 0; tree < trees; tree++) {
        DtTopNode root = {.tree = tree, .grown = &job->trees[tree].root, .rows = job->set->rows};

        dt_add_top_node(job, root, criterion, codes);
    }
    dt_criterion_destroy(host, criterion);
    dt_release(host, codes);
}

/* False if no node needs one. */
static bool run_pass(DtCoordinator *job)
{
    DtPassRequest request = dt_next_request(job);
    bool is_needed = request.head.counts[DT_NODES] > 1;

    if (is_needed) {
        DtPassReply reply = dt_run_pass(job, &request);

        dt_advance_nodes(job, &request, &reply);
    }
    dt_pass_request_destroy(job->host, &request);
    return is_needed;
}

DtTrained dt_train_in_passes(DtArena *arena, DtArena *work, const DtRemoteSet *set,
                             const DtOptions *options, DtAllowance allowance)
{
    const DtHost *host = &arena->host;
    DtCoordinator job = {
        .host = host, .work = work, .set = set, .options = *options, .allowance = allowance};

    dt_check_options_for_passes(host, options, set->rows);
    job.last_link = &job.nodes;
    describe_rows(&job);
    job.summary = dt_node_stats_create(host, &job.data, &job.options);
    job.search = dt_search_create(host, &job.data);
    dt_store_start(&job);
    survey_rows(&job);
    if (dt_has_random_folds(&job.layout))
        job.copies = dt_find_copies_in_passes(&job);
    plant_trees(&job);

    if (options->report_progress != NULL)
        options->report_progress(DT_PHASE_GROWING, 0);
    while (run_pass(&job) || dt_finish_small_nodes(&job))
        dt_check_cancel(host);

    DtTrained trained = dt_conclude_training(&job);
    DtData sample = dt_data_of_rows(&job, &job.sample);

    trained.findings = dt_examine_features(host, &trained.model, &sample);
    return trained;
}
