/* A model's summary as jsonb. */
#include "postgres.h"

#include "fmgr.h"

#include "pg/json_builder.h"
#include "pg/model_datum.h"
#include "render/text/describe.h"

static void add_names(DtJson *json, const char *key, const DtModel *model,
                      const DtVariable *variables, uint32 count)
{
    dt_json_begin_array(json, key);
    for (uint32 i = 0; i < count; i++)
        dt_json_add_text(json, NULL, dt_model_text(model, variables[i].name));
    dt_json_end_array(json);
}

static void add_classes(DtJson *json, const DtModel *model)
{
    if (model->summary.task != DT_CLASSIFICATION) {
        dt_json_add_text(json, "classes", NULL);
        return;
    }
    dt_json_begin_array(json, "classes");
    for (int32 label = 0; label < (int32)model->class_count; label++)
        dt_json_add_text(json, NULL, dt_class_text(model, label));
    dt_json_end_array(json);
}

static void add_left_out(DtJson *json, const DtModel *model)
{
    dt_json_begin_object(json, "left_out");
    for (uint32 i = 0; i < model->left_out_count; i++)
        dt_json_add_text(json, dt_model_text(model, model->left_out[i].column),
                         dt_model_text(model, model->left_out[i].reason));
    dt_json_end_object(json);
}

PG_FUNCTION_INFO_V1(dtree_info);
Datum dtree_info(PG_FUNCTION_ARGS)
{
    const DtModel *model = dt_model_from_datum(PG_GETARG_DATUM(0));
    const DtSummary *summary = &model->summary;
    DtShownTree tree = dt_shown_tree(model);
    DtJson json = {0};

    dt_json_begin_object(&json, NULL);
    dt_json_add_text(&json, "task",
                     summary->task == DT_CLASSIFICATION ? "classification" : "regression");
    add_names(&json, "targets", model, model->targets, model->target_count);
    add_names(&json, "features", model, model->features, model->feature_count);
    add_left_out(&json, model);
    add_classes(&json, model);
    dt_json_add_integer(&json, "rows", model->nodes[0].rows);
    dt_json_add_integer(&json, "rows_skipped", summary->rows_skipped);
    dt_json_add_figure(&json, "weight", model->nodes[0].weight);
    dt_json_add_integer(&json, "leaves", tree.leaves);
    dt_json_add_integer(&json, "depth", tree.depth);
    dt_json_add_figure(&json, "alpha", summary->alpha);
    dt_json_add_figure(&json, "rel_error", dt_relative_cost(model, tree.cost));
    dt_json_add_figure(&json, "cv_error", summary->validation.error);
    dt_json_add_figure(&json, "cv_se", summary->validation.se);
    dt_json_add_figure(&json, "accuracy", tree.accuracy);
    dt_json_add_figure(&json, "cv_accuracy", summary->validation.accuracy);
    dt_json_add_figure(&json, "root_accuracy", dt_root_accuracy(model));
    dt_json_add_boolean(&json, "weighted", dt_is_weighted(model));
    dt_json_add_integer(&json, "folds", summary->folds);
    dt_json_add_boolean(&json, "in_passes", summary->in_passes);
    dt_json_begin_object(&json, "options");
    dt_json_add_members(&json, dt_model_options(model));
    dt_json_end_object(&json);
    dt_json_end_object(&json);
    PG_RETURN_JSONB_P(dt_json_finish(&json));
}
