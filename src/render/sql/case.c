/*
 * A tree as a CASE expression. Of a split's two sides, one is nested under THEN and the other goes
 * on as the next WHEN of the same CASE. The nested side is never much the larger, so a tree of any
 * depth nests only logarithmically, well within the stack of whatever parses it.
 */
#include "render/sql/sql.h"

#include "engine/model/prediction.h"

typedef struct Export {
    DtWriter *out;
    const DtModel *model;
    const int32_t *leaves;
    DtSqlOutput output;
    int32_t label;
} Export;

static void write_means(DtWriter *out, const DtModel *model, int32_t node)
{
    const double *means = dt_node_prediction(model, node).means;

    if (model->target_count == 1) {
        dt_write_sql_float8(out, means[0]);
        return;
    }
    for (uint32_t target = 0; target < model->target_count; target++) {
        dt_write(out, target == 0 ? "'{" : ",");
        dt_write_exact(out, means[target]);
    }
    dt_write(out, "}'::float8[]");
}

static void write_leaf(const Export *export, int32_t node)
{
    const DtModel *model = export->model;
    DtWriter *out = export->out;
    int32_t label = export->label >= 0 ? export->label : dt_node_prediction(model, node).label;

    if (export->output == DT_SQL_LEAF)
        dt_writef(out, "%d", node + 1);
    else if (export->output == DT_SQL_PROBABILITY)
        dt_write_sql_float8(out, dt_class_probability(model, node, label));
    else if (model->summary.task == DT_CLASSIFICATION)
        out->formatter->write_literal(out, dt_class_text(model, label));
    else
        write_means(out, model, node);
}

/* The side without missing values has the shorter test. Nest it unless it has most leaves. */
static DtSide nested_side(const Export *export, int32_t node)
{
    DtSide missing = dt_missing_side(dt_chosen_split(export->model, node));
    int32_t leaves = export->leaves[dt_child(export->model, node, missing)];

    return export->leaves[node] > 4 * leaves ? missing : dt_other_side(missing);
}

static void write_subtree(const Export *export, int32_t node, int indent)
{
    const DtModel *model = export->model;
    DtWriter *out = export->out;

    if (dt_model_is_leaf(model, node)) {
        write_leaf(export, node);
        return;
    }
    dt_write(out, "CASE");
    while (!dt_model_is_leaf(model, node)) {
        DtSide side = nested_side(export, node);

        dt_check_cancel(out->formatter->host);
        dt_writef(out, "\n%*sWHEN ", indent + 2, "");
        dt_write_sql_branch(out, model, node, side);
        dt_write(out, " THEN ");
        write_subtree(export, dt_child(model, node, side), indent + 2);
        node = dt_child(model, node, dt_other_side(side));
    }
    dt_writef(out, "\n%*sELSE ", indent + 2, "");
    write_leaf(export, node);
    dt_writef(out, "\n%*sEND", indent, "");
}

void dt_write_sql_case(DtWriter *out, const DtModel *model, DtSqlOutput output, int32_t label)
{
    Export export = {out, model, dt_count_leaves(out->formatter->host, model), output, label};

    /* A bare literal would have no type, and in ORDER BY a bare number names a column. */
    bool is_single_leaf = dt_model_is_leaf(model, 0);

    dt_write(out, is_single_leaf ? "CASE WHEN true THEN " : "");
    write_subtree(&export, 0, 0);
    dt_write(out, is_single_leaf ? " END" : "");
}
