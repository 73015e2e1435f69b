/*
 * The planner support function of the scoring functions. Forming a whole row costs more than
 * scoring it, and reads even the toasted columns that the tree does not use. So
 *
 *     dtree_classify(m, s)
 *
 * is planned as
 *
 *     dtree_score_columns(m, NULL::text, 0, NULL, '{a,b}', s.a, s.b)
 *
 * wherever the two are sure to agree. That is an ordinary call, which Citus can send to a worker.
 * Leaving a call alone is always correct, so only cases known to be safe are rewritten.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/planmain.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/score/rewrite.h"
#include "pg/score/score.h"

static bool may_execute(Oid function)
{
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#else
    return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

/*
 * The C symbol that a function runs, or "" if it is not plain C. Unlike its name, this tells our
 * functions from those of a schema's or the extension's owner: only a superuser can declare C.
 */
static const char *symbol_of(Oid function)
{
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    const char *symbol = "";
    bool is_null;

    if (!HeapTupleIsValid(tuple))
        return symbol;

    Form_pg_proc form = (Form_pg_proc)GETSTRUCT(tuple);

    if (form->prolang == ClanguageId && !form->prosecdef &&
        heap_attisnull(tuple, Anum_pg_proc_proconfig, NULL))
        symbol =
            TextDatumGetCString(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null));
    ReleaseSysCache(tuple);
    return symbol;
}

/* By exact signature, in the schema of the function that it replaces, whatever the search path. */
static Oid find_score_columns(const FuncExpr *call)
{
    static const char name[] = "dtree_score_columns";
    Oid *declared;
    int count;

    get_func_signature(call->funcid, &declared, &count);

    Oid types[] = {declared[0], ANYELEMENTOID, INT4OID, TEXTOID, TEXTARRAYOID, ANYOID};
    Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                                   PointerGetDatum(buildoidvector(types, lengthof(types))),
                                   ObjectIdGetDatum(get_func_namespace(call->funcid)));

    return strcmp(symbol_of(function), name) == 0 ? function : InvalidOid;
}

/* DT_QUESTION_COUNT for any other function that has been given this support function. */
static DtScoreKind question_of(const FuncExpr *call)
{
    const char *symbol = symbol_of(call->funcid);

    for (DtScoreKind question = 0; question < DT_QUESTION_COUNT; question++) {
        const DtScoringFunction *function = &dt_scoring_functions[question];

        if (strcmp(function->name, symbol) == 0 &&
            function->argument_count == list_length(call->args) &&
            function->result_type == call->funcresulttype)
            return question;
    }
    return DT_QUESTION_COUNT;
}

static Const *names_constant(const List *names)
{
    Datum texts[FUNC_MAX_ARGS];

    if (names == NIL)
        return makeNullConst(TEXTARRAYOID, -1, InvalidOid);
    for (int i = 0; i < list_length(names); i++)
        texts[i] = CStringGetTextDatum(strVal(list_nth(names, i)));

    ArrayType *array = construct_array(texts, list_length(names), TEXTOID, -1, false, TYPALIGN_INT);

    return makeConst(TEXTARRAYOID, -1, InvalidOid, -1, PointerGetDatum(array), false, false);
}

static Expr *call_on_columns(const FuncExpr *call, Oid function, DtScoreKind question,
                             DtDataColumns columns)
{
    List *arguments = list_make5(
        linitial(call->args), makeNullConst(call->funcresulttype, -1, call->funccollid),
        makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(question), false, true),
        question == DT_SCORE_PROBABILITY_OF ? lthird(call->args)
                                            : makeNullConst(TEXTOID, -1, InvalidOid),
        names_constant(columns.names));

    return (Expr *)makeFuncExpr(function, call->funcresulttype,
                                list_concat(arguments, columns.values), call->funccollid,
                                call->inputcollid, COERCE_EXPLICIT_CALL);
}

/* NULL to decline. */
static Expr *simplify(PlannerInfo *root, FuncExpr *call)
{
    DtScoreKind question = question_of(call);

    if (question == DT_QUESTION_COUNT || !dt_query_allows_rewrite(root, lsecond(call->args)))
        return NULL;

    DtDataColumns columns = dt_data_columns(root, lsecond(call->args));

    if (columns.values == NIL || DT_COLUMNS_FIRST + list_length(columns.values) > FUNC_MAX_ARGS ||
        dt_may_match_stored_expression(root, call))
        return NULL;

    Oid function = find_score_columns(call);

    if (!OidIsValid(function) || !may_execute(function) || !may_execute(call->funcid))
        return NULL;

    /* The executor will not see the original function, to check the privilege on it. */
    root->glob->dependsOnRole = true;
    record_plan_function_dependency(root, call->funcid);
    return call_on_columns(call, function, question, columns);
}

PG_FUNCTION_INFO_V1(dtree_score_support);
Datum dtree_score_support(PG_FUNCTION_ARGS)
{
    Node *request = (Node *)PG_GETARG_POINTER(0);

    if (!IsA(request, SupportRequestSimplify))
        PG_RETURN_POINTER(NULL);

    SupportRequestSimplify *simplification = (SupportRequestSimplify *)request;

    PG_RETURN_POINTER(simplify(simplification->root, simplification->fcall));
}
