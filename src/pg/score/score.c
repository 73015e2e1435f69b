/*
 * The scoring functions. For each row they
 * 1. find the model in the backend's cache (model_cache.c),
 * 2. bind its features to the data's columns (binding.c), unless an earlier row has (call_site.c),
 * 3. go down the tree in dt_find_leaf, converting only the values that the path tests (row.c).
 *
 * Where it safely can, the planner turns a call on a whole row into dtree_score_columns
 * (rewrite.c), which takes the same steps with the columns as its arguments.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/primnodes.h"
#include "utils/builtins.h"

#include "engine/model/prediction.h"
#include "pg/classes.h"
#include "pg/json_builder.h"
#include "pg/pg_host.h"
#include "pg/score/row.h"
#include "pg/score/score.h"

const DtScoringFunction dt_scoring_functions[DT_QUESTION_COUNT] = {
    [DT_SCORE_LABEL] = {"dtree_classify", 2, TEXTOID},
    [DT_SCORE_PROBABILITY] = {"dtree_probability", 2, FLOAT8OID},
    [DT_SCORE_PROBABILITY_OF] = {"dtree_probability", 3, FLOAT8OID},
    [DT_SCORE_PROBABILITIES] = {"dtree_probabilities", 2, JSONBOID},
    [DT_SCORE_PREDICTION] = {"dtree_predict", 2, FLOAT8OID},
    [DT_SCORE_CENTROID] = {"dtree_centroid", 2, FLOAT8ARRAYOID},
    [DT_SCORE_LEAF] = {"dtree_leaf", 2, INT4OID},
};

static bool can_answer(const DtModel *model, DtScoreKind question)
{
    if (question == DT_SCORE_LEAF)
        return true;
    if (question == DT_SCORE_PREDICTION)
        return model->summary.task == DT_REGRESSION && model->target_count == 1;
    return (question == DT_SCORE_CENTROID) == (model->summary.task == DT_REGRESSION);
}

static _Noreturn void refuse_question(const DtModel *model, DtScoreKind question)
{
    const char *kind = "a classification model";
    const char *fitting = "dtree_classify or dtree_probability";

    if (model->summary.task == DT_REGRESSION && model->target_count == 1) {
        kind = "a regression model";
        fitting = "dtree_predict";
    } else if (model->summary.task == DT_REGRESSION) {
        kind = psprintf("a regression model with %u targets", model->target_count);
        fitting = "dtree_centroid";
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s cannot be used with %s", dt_scoring_functions[question].name, kind),
            errhint("Use %s.", fitting));
}

static double probability_of(const DtModel *model, int32 leaf, Datum text)
{
    DtLabel label;

    dt_datum_to_label(DT_STORED_TEXT, text, &label);
    return dt_class_probability(model, leaf, dt_class_named(model, label.bytes, label.length));
}

static inline Datum copy_of(const void *varlena)
{
    return PointerGetDatum(memcpy(palloc(VARSIZE(varlena)), varlena, VARSIZE(varlena)));
}

static Datum build_probabilities(const DtModel *model, int32 leaf)
{
    DtJson json = {0};

    dt_json_begin_object(&json, NULL);
    for (uint32 label = 0; label < model->class_count; label++)
        dt_json_add_figure(&json, dt_class_text(model, label),
                           dt_class_probability(model, leaf, (int32)label));
    dt_json_end_object(&json);
    return JsonbPGetDatum(dt_json_finish(&json));
}

static Datum probabilities(FunctionCallInfo fcinfo, const DtRow *row, int32 leaf)
{
    DtBinding *binding = row->binding;

    if (binding->leaf_answers != NULL && binding->leaf_answers[leaf] != 0)
        return copy_of(DatumGetPointer(binding->leaf_answers[leaf]));

    Datum answer = build_probabilities(dt_row_model(row), leaf);
    MemoryContext memory = dt_binding_memory(fcinfo);

    if (memory != NULL) {
        MemoryContext caller = MemoryContextSwitchTo(memory);

        if (binding->leaf_answers == NULL)
            binding->leaf_answers = palloc0(dt_row_model(row)->node_count * sizeof(Datum));
        binding->leaf_answers[leaf] = copy_of(DatumGetPointer(answer));
        MemoryContextSwitchTo(caller);
    }
    return answer;
}

Datum dt_float8_array(const double *values, uint32 count)
{
    Datum *elements = palloc(count * sizeof(Datum));

    for (uint32 i = 0; i < count; i++)
        elements[i] = Float8GetDatum(values[i]);
    return PointerGetDatum(construct_array(elements, (int)count, FLOAT8OID, sizeof(float8),
                                           FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

/* The result never points into the model, which another call may drop from the cache. */
static Datum answer(FunctionCallInfo fcinfo, const DtRow *row, DtScoreKind question, Datum label)
{
    const DtModel *model = dt_row_model(row);

    if (!can_answer(model, question))
        refuse_question(model, question);

    int32 leaf = dt_row_leaf(row);
    int32 predicted = row->binding->cached->scorer.steps[leaf].label;

    switch (question) {
    case DT_SCORE_LABEL:
        return copy_of(row->binding->cached->labels[predicted]);
    case DT_SCORE_PROBABILITY:
        return Float8GetDatum(dt_class_probability(model, leaf, predicted));
    case DT_SCORE_PROBABILITY_OF:
        return Float8GetDatum(probability_of(model, leaf, label));
    case DT_SCORE_PROBABILITIES:
        return probabilities(fcinfo, row, leaf);
    case DT_SCORE_PREDICTION:
        return Float8GetDatum(dt_node_prediction(model, leaf).means[0]);
    case DT_SCORE_CENTROID:
        return dt_float8_array(dt_node_prediction(model, leaf).means, model->target_count);
    default:
        return Int32GetDatum(dt_row_node_number(row, leaf));
    }
}

static Datum score(FunctionCallInfo fcinfo, DtScoreKind question)
{
    return answer(fcinfo, dt_row_argument(fcinfo), question,
                  question == DT_SCORE_PROBABILITY_OF ? PG_GETARG_DATUM(2) : 0);
}

PG_FUNCTION_INFO_V1(dtree_classify);
Datum dtree_classify(PG_FUNCTION_ARGS)
{
    return score(fcinfo, DT_SCORE_LABEL);
}

PG_FUNCTION_INFO_V1(dtree_probability);
Datum dtree_probability(PG_FUNCTION_ARGS)
{
    return score(fcinfo, PG_NARGS() == 3 ? DT_SCORE_PROBABILITY_OF : DT_SCORE_PROBABILITY);
}

PG_FUNCTION_INFO_V1(dtree_probabilities);
Datum dtree_probabilities(PG_FUNCTION_ARGS)
{
    return score(fcinfo, DT_SCORE_PROBABILITIES);
}

PG_FUNCTION_INFO_V1(dtree_predict);
Datum dtree_predict(PG_FUNCTION_ARGS)
{
    return score(fcinfo, DT_SCORE_PREDICTION);
}

PG_FUNCTION_INFO_V1(dtree_centroid);
Datum dtree_centroid(PG_FUNCTION_ARGS)
{
    return score(fcinfo, DT_SCORE_CENTROID);
}

PG_FUNCTION_INFO_V1(dtree_leaf);
Datum dtree_leaf(PG_FUNCTION_ARGS)
{
    return score(fcinfo, DT_SCORE_LEAF);
}

/* Users can call it by hand too. Only the first row is checked, so these must be constants. */
static pg_noinline void check_columns_call(FunctionCallInfo fcinfo)
{
    const FuncExpr *call = (const FuncExpr *)fcinfo->flinfo->fn_expr;
    uint32 question = PG_GETARG_UINT32(DT_COLUMNS_QUESTION);

    if (call == NULL || !IsA(call, FuncExpr) ||
        !IsA(list_nth(call->args, DT_COLUMNS_QUESTION), Const) ||
        !IsA(list_nth(call->args, DT_COLUMNS_NAMES), Const) || PG_ARGISNULL(DT_COLUMNS_QUESTION) ||
        question >= DT_QUESTION_COUNT ||
        dt_scoring_functions[question].result_type != call->funcresulttype)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("dtree_score_columns is for the planner's use"),
                errhint("Call dtree_classify, dtree_predict or another scoring function."));
}

PG_FUNCTION_INFO_V1(dtree_score_columns);
Datum dtree_score_columns(PG_FUNCTION_ARGS)
{
    DtScoreKind question = PG_GETARG_INT32(DT_COLUMNS_QUESTION);

    if (PG_ARGISNULL(DT_COLUMNS_MODEL) ||
        (question == DT_SCORE_PROBABILITY_OF && PG_ARGISNULL(DT_COLUMNS_LABEL)))
        PG_RETURN_NULL();
    if (unlikely(fcinfo->flinfo->fn_extra == NULL))
        check_columns_call(fcinfo);
    return answer(fcinfo, dt_columns_argument(fcinfo, DT_COLUMNS_NAMES), question,
                  PG_GETARG_DATUM(DT_COLUMNS_LABEL));
}
