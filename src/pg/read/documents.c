/* The functions that give a whole model as text: a print, SQL, a picture, a graph or a page. */
#include "postgres.h"

#include "pg/classes.h"
#include "pg/model_datum.h"
#include "pg/options.h"
#include "pg/pg_host.h"
#include "pg/read/read.h"
#include "render/documents/documents.h"
#include "render/sql/sql.h"
#include "render/svg/plots.h"

typedef enum Plot {
    PLOT_TREE,
    PLOT_CV,
    PLOT_IMPORTANCE
} Plot;

static DtWriter write_report(FunctionCallInfo fcinfo, void (*write)(DtWriter *, const DtModel *))
{
    DtWriter out = dt_writer(dt_pg_formatter());

    write(&out, dt_model_from_datum(PG_GETARG_DATUM(0)));
    return out;
}

PG_FUNCTION_INFO_V1(dtree_print);
Datum dtree_print(PG_FUNCTION_ARGS)
{
    char *line = write_report(fcinfo, dt_write_print).text;
    DtResult result = dt_result_begin(fcinfo);

    for (char *end; (end = strchr(line, '\n')) != NULL; line = end + 1) {
        *end = '\0';
        dt_put_text(&result, line);
        dt_end_row(&result);
    }
    return dt_result_end(&result);
}

PG_FUNCTION_INFO_V1(dtree_dot);
Datum dtree_dot(PG_FUNCTION_ARGS)
{
    return dt_text_datum(write_report(fcinfo, dt_write_dot).text);
}

PG_FUNCTION_INFO_V1(dtree_html);
Datum dtree_html(PG_FUNCTION_ARGS)
{
    return dt_text_datum(write_report(fcinfo, dt_write_html).text);
}

static void refuse_unless(bool allowed, Jsonb *options, const char *key, const char *condition)
{
    if (!allowed && dt_option_find(options, key) != NULL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"%s\" applies only when %s", key, condition));
}

PG_FUNCTION_INFO_V1(dtree_svg);
Datum dtree_svg(PG_FUNCTION_ARGS)
{
    static const char *const keys[] = {"plot", "max_depth", NULL};
    static const char *const plots[] = {"tree", "cv", "importance", NULL};
    const DtModel *model = dt_model_from_datum(PG_GETARG_DATUM(0));
    Jsonb *options = PG_GETARG_JSONB_P(1);
    DtWriter out = dt_writer(dt_pg_formatter());
    DtPicture picture;

    dt_options_check_keys(options, keys);

    Plot plot = dt_option_choice(options, "plot", plots, PLOT_TREE);
    int64 max_depth = dt_option_integer(options, "max_depth", 0, DT_MAX_DEPTH, DT_FITTING_DEPTH);

    refuse_unless(plot == PLOT_TREE, options, "max_depth", "\"plot\" is \"tree\"");
    if (plot == PLOT_TREE)
        picture = dt_plot_tree(out.formatter, model, (int32)max_depth);
    else if (plot == PLOT_CV)
        picture = dt_plot_cv(out.formatter, model);
    else
        picture = dt_plot_importance(out.formatter, model);
    dt_write_picture(&out, &picture, true);
    return dt_text_datum(out.text);
}

PG_FUNCTION_INFO_V1(dtree_sql);
Datum dtree_sql(PG_FUNCTION_ARGS)
{
    static const char *const keys[] = {"output", "label", NULL};
    static const char *const outputs[] = {"prediction", "probability", "leaf", NULL};
    const DtModel *model = dt_model_from_datum(PG_GETARG_DATUM(0));
    Jsonb *options = PG_GETARG_JSONB_P(1);
    DtWriter out = dt_writer(dt_pg_formatter());

    dt_options_check_keys(options, keys);

    const char *label = dt_option_text(options, "label", "a class label");
    DtSqlOutput output = dt_option_choice(options, "output", outputs,
                                          label != NULL ? DT_SQL_PROBABILITY : DT_SQL_PREDICTION);

    refuse_unless(output == DT_SQL_PROBABILITY, options, "label", "\"output\" is \"probability\"");
    if (output == DT_SQL_PROBABILITY)
        dt_require_task(model, DT_CLASSIFICATION, "output \"probability\"",
                        "output \"prediction\" or \"leaf\"");
    dt_write_sql_case(&out, model, output,
                      label != NULL ? dt_class_named(model, label, strlen(label)) : -1);
    return dt_text_datum(out.text);
}
