#include "postgres.h"

#include "pg/json_builder.h"
#include "pg/module.h"
#include "pg/pg_host.h"
#include "pg/progress.h"
#include "pg/train/resolve.h"

#define SMALL_TABLE_ROWS 1000
#define SMALL_TABLE_DEPTH 10
#define LARGE_TABLE_DEPTH 30

int32 dt_find_class(const DtSchema *schema, const char *label)
{
    return dt_search_names(
        (DtNames){schema->targets[0].levels, (int)schema->targets[0].level_count}, label);
}

bool dt_leaves_one_out_by_default(const DtPlan *plan, int64 rows)
{
    const DtOptions *engine = &plan->stated.engine;

    return engine->folds == DT_AUTO && plan->fold == NULL && engine->repeats == 1 &&
           plan->task == DT_CLASSIFICATION && rows > DT_DEFAULT_FOLDS && rows <= SMALL_TABLE_ROWS;
}

static int64 resolve_folds(const DtPlan *plan, int64 rows, int64 fold_count)
{
    int64 folds = plan->stated.engine.folds;

    if (rows == 1)
        return 0;
    if (plan->fold != NULL && fold_count < 2)
        ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                errmsg("fold column \"%s\" has only one value", plan->fold->server_name),
                errdetail("Cross-validation needs at least two folds."));
    if (plan->fold != NULL)
        return fold_count;
    if (folds == DT_AUTO)
        folds = dt_leaves_one_out_by_default(plan, rows) ? DT_LEAVE_ONE_OUT : DT_DEFAULT_FOLDS;
    return folds == DT_LEAVE_ONE_OUT ? rows : Min(folds, rows);
}

static DtPruneRule resolve_rule(const DtStatedOptions *stated, const DtSchema *schema, int64 folds)
{
    DtPruneRule rule = stated->engine.pruning.rule;

    if (!stated->pruning_stated)
        rule = schema->target_count > 1 ? DT_PRUNE_1SE : DT_PRUNE_MIN;
    return folds == 0 && (rule == DT_PRUNE_MIN || rule == DT_PRUNE_1SE) ? DT_PRUNE_NONE : rule;
}

static const double *resolve_class_weights(const DtHost *host, const DtStatedOptions *stated,
                                           const DtSchema *schema)
{
    if (stated->class_weight_count == 0)
        return NULL;

    double *weights = DT_NEW(host, double, schema->targets[0].level_count);

    for (uint32 i = 0; i < schema->targets[0].level_count; i++)
        weights[i] = 1;
    for (int i = 0; i < stated->class_weight_count; i++) {
        int32 label = dt_find_class(schema, stated->class_weights[i].label);

        if (label >= 0)
            weights[label] = stated->class_weights[i].weight;
    }
    return weights;
}

static void resolve_losses(const DtHost *host, const DtStatedOptions *stated,
                           const DtSchema *schema, DtOptions *options)
{
    if (stated->loss_count == 0)
        return;

    DtLossEntry *losses = DT_NEW(host, DtLossEntry, stated->loss_count);

    for (int i = 0; i < stated->loss_count; i++) {
        const DtLabelLoss *given = &stated->losses[i];
        DtLossEntry loss = {dt_find_class(schema, given->actual),
                            dt_find_class(schema, given->predicted), given->cost};

        if (loss.actual >= 0 && loss.predicted >= 0)
            losses[options->loss_count++] = loss;
    }
    options->losses = losses;
}

DtOptions dt_resolve_options(const DtHost *host, const DtPlan *plan, const DtSchema *schema,
                             int64 rows, int64 fold_count)
{
    const DtStatedOptions *stated = &plan->stated;
    DtOptions options = stated->engine;

    if (options.max_depth == DT_AUTO)
        options.max_depth = rows <= SMALL_TABLE_ROWS ? SMALL_TABLE_DEPTH : LARGE_TABLE_DEPTH;
    options.folds = resolve_folds(plan, rows, fold_count);
    if (options.folds == 0 || options.folds == rows)
        options.repeats = 1;
    options.pruning.rule = resolve_rule(stated, schema, options.folds);
    options.class_weights = resolve_class_weights(host, stated, schema);
    resolve_losses(host, stated, schema, &options);

    options.max_threads = dt_thread_limit();
    options.portable = !dt_vector_instructions;
    options.report_progress = dt_progress_training;
    return options;
}

/* Of two equal keys jsonb keeps the later, so the resolved values replace the stated ones. */
const char *dt_options_json(const DtPlan *plan, const DtOptions *options, int64 rows)
{
    DtJson object = {0};

    dt_json_begin_object(&object, NULL);
    if (plan->stated.json != NULL)
        dt_json_add_members(&object, plan->stated.json);

    dt_json_add_text(&object, "task", dt_task_words[plan->task]);
    dt_json_add_integer(&object, "max_depth", options->max_depth);
    dt_json_add_integer(&object, "min_split", options->min_split);
    dt_json_add_integer(&object, "min_leaf", options->min_leaf);
    if (plan->fold == NULL && options->folds == rows)
        dt_json_add_text(&object, "cv", "loo");
    else if (plan->fold == NULL)
        dt_json_add_integer(&object, "cv", options->folds);
    dt_json_add_integer(&object, "repeats", options->repeats);
    dt_json_add_integer(&object, "seed", (int64)options->seed);
    if (options->pruning.rule != DT_PRUNE_ALPHA && options->pruning.rule != DT_PRUNE_LEAVES)
        dt_json_add_text(&object, "prune", dt_prune_words[options->pruning.rule]);
    dt_json_add_text(&object, "cost", dt_cost_words[options->cost]);
    dt_json_add_text(&object, "missing", dt_missing_words[options->missing]);
    if (plan->task == DT_CLASSIFICATION)
        dt_json_add_text(&object, "criterion", dt_criterion_words[options->criterion]);
    else
        dt_json_add_text(&object, "transform", dt_transform_words[plan->stated.transform]);
    dt_json_end_object(&object);

    Jsonb *json = dt_json_finish(&object);

    return dt_to_utf8(JsonbToCString(NULL, &json->root, (int)VARSIZE(json)));
}
