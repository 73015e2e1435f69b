/* The functions that give figures of the model as a whole. */
#include "postgres.h"

#include "pg/model_datum.h"
#include "pg/pg_host.h"
#include "pg/read/result.h"
#include "pg/read/task.h"
#include "render/text/describe.h"
#include "render/text/ranking.h"

PG_FUNCTION_INFO_V1(dtree_cv);
Datum dtree_cv(PG_FUNCTION_ARGS)
{
    const DtModel *model = dt_model_from_datum(PG_GETARG_DATUM(0));
    DtResult result = dt_result_begin(fcinfo);

    for (int32 i = 0; i < (int32)model->size_count; i++) {
        const DtSize *size = &model->sizes[i];

        dt_put(&result, Int32GetDatum(size->leaves));
        dt_put_figure(&result, size->alpha);
        dt_put_figure(&result, dt_relative_cost(model, size->alpha));
        dt_put_figure(&result, dt_relative_cost(model, size->cost));
        dt_put_figure(&result, size->validation.error);
        dt_put_figure(&result, size->validation.se);
        dt_put_figure(&result, size->validation.accuracy);
        if (dt_has_cv_errors(model))
            dt_put(&result, Int32GetDatum(size->wins));
        else
            dt_put_nulls(&result, 1);
        dt_put(&result, BoolGetDatum(i == model->summary.shown_size));
        dt_end_row(&result);
    }
    return dt_result_end(&result);
}

PG_FUNCTION_INFO_V1(dtree_confusion);
Datum dtree_confusion(PG_FUNCTION_ARGS)
{
    const DtModel *model = dt_model_from_datum(PG_GETARG_DATUM(0));

    dt_require_task(model, DT_CLASSIFICATION, "dtree_confusion", "dtree_cv or dtree_contributions");

    DtConfusionMatrix training = dt_training_confusion(&dt_pg_host, model);
    const DtConfusion *held_out = model->confusion;
    const DtConfusion *end = held_out + model->confusion_count;
    DtResult result = dt_result_begin(fcinfo);

    /* The held-out cells are some of the training cells, in the same order. */
    for (const DtConfusion *cell = training.cells; cell < training.cells + training.count; cell++) {
        int64 held_out_rows = 0;

        if (held_out < end && held_out->actual == cell->actual &&
            held_out->predicted == cell->predicted)
            held_out_rows = (held_out++)->rows;
        dt_put_text(&result, dt_class_text(model, cell->actual));
        dt_put_text(&result, dt_class_text(model, cell->predicted));
        dt_put(&result, Int64GetDatum(cell->rows));
        if (model->confusion_count > 0)
            dt_put(&result, Int64GetDatum(held_out_rows));
        dt_end_row(&result);
    }
    return dt_result_end(&result);
}

PG_FUNCTION_INFO_V1(dtree_importance);
Datum dtree_importance(PG_FUNCTION_ARGS)
{
    const DtModel *model = dt_model_from_datum(PG_GETARG_DATUM(0));
    const double *importances = dt_importances(&dt_pg_host, model);
    const DtRanked *ranked = dt_rank(&dt_pg_host, importances, model->feature_count);
    DtResult result = dt_result_begin(fcinfo);

    for (uint32 rank = 0; rank < model->feature_count; rank++) {
        dt_put_text(&result, dt_feature_name(model, ranked[rank].index));
        dt_put_figure(&result, ranked[rank].value);
        dt_end_row(&result);
    }
    return dt_result_end(&result);
}
