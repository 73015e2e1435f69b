#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/passes/statement.h"

/* What all the extension's functions have in common. */
typedef struct Home {
    Oid schema;
    Oid owner;
} Home;

typedef struct Signature {
    const char *name;
    int count;
    Oid types[DT_FIRST_COLUMN_ARGUMENT + 1];
} Signature;

static const Signature pass_functions[] = {
    {"dtree_pass_row", 4, {BYTEAOID, BYTEAOID, TIDOID, ANYOID}},
    {"dtree_pass_row_in_order", 4, {BYTEAOID, BYTEAOID, TIDOID, ANYOID}},
    {"dtree_pass", 1, {BYTEAOID}},
    {"dtree_pass_fetch", 1, {BYTEAOID}},
    {"dtree_pass_trains_on", 1, {BYTEAOID}},
};

static Home home_of(Oid function)
{
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

    if (!HeapTupleIsValid(tuple))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                errmsg("dtree was dropped during training"));

    const FormData_pg_proc *form = (Form_pg_proc)GETSTRUCT(tuple);
    Home home = {form->pronamespace, form->proowner};

    ReleaseSysCache(tuple);
    return home;
}

static const char *qualified(const DtRunner *runner, const char *function)
{
    return quote_qualified_identifier(get_namespace_name(home_of(runner->function).schema),
                                      function);
}

/* Places by order need one process to read each table or shard, which PARALLEL UNSAFE ensures. */
static const char *call_on_rows(const DtRunner *runner, const char *function,
                                const DtPackedScanSpec *spec)
{
    bool is_wide = spec->column_count > DT_MAX_COLUMN_ARGUMENTS;
    StringInfoData sql;

    initStringInfo(&sql);
    appendStringInfo(&sql, "%s(%s($1, $2, %s, %s", qualified(runner, function),
                     qualified(runner, runner->places == DT_PLACES_BY_ORDER
                                           ? "dtree_pass_row_in_order"
                                           : "dtree_pass_row"),
                     runner->places == DT_PLACES_BY_CTID ? "ctid" : "NULL::pg_catalog.tid",
                     is_wide ? "ROW(" : "");
    for (int i = 0; i < spec->column_count; i++)
        appendStringInfo(&sql, "%s%s", i > 0 ? ", " : "",
                         quote_identifier(spec->columns[i]->server_name));
    appendStringInfoString(&sql, is_wide ? ")))" : "))");
    return sql.data;
}

/* Goes by signature and owner. Membership would not do: the extension's owner can add functions. */
static bool is_pass_function(Oid function, const Home *home)
{
    for (size_t i = 0; i < lengthof(pass_functions); i++) {
        const Signature *own = &pass_functions[i];

        if (function == GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
                                        CStringGetDatum(own->name),
                                        PointerGetDatum(buildoidvector(own->types, own->count)),
                                        ObjectIdGetDatum(home->schema)))
            return home_of(function).owner == home->owner;
    }
    return false;
}

/*
 * Whoever may create functions in the extension's schema could offer a closer match than ours.
 * Calling ours by its OID would not do, since Citus sends the query to its workers as text.
 */
static bool refuse_foreign_functions(Node *node, void *home)
{
    if (node == NULL)
        return false;

    Oid function = IsA(node, FuncExpr) ? ((FuncExpr *)node)->funcid
                   : IsA(node, Aggref) ? ((Aggref *)node)->aggfnoid
                                       : InvalidOid;

    if (function >= FirstNormalObjectId && !is_pass_function(function, home))
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_FUNCTION),
                errmsg("a function named %s hides the one of dtree", get_func_name(function)),
                errhint("Rename or drop it."));
    return expression_tree_walker(node, refuse_foreign_functions, home);
}

static DtQuery prepare(const DtRunner *runner, const char *sql, const DtPackedScanSpec *spec,
                       DtBytes request)
{
    Home home = home_of(runner->function);
    ParamListInfo parameters = makeParamList(2);

    parameters->params[0] =
        (ParamExternData){.value = PointerGetDatum(spec->bytes), .ptype = BYTEAOID};
    parameters->params[1] = (ParamExternData){
        .value = PointerGetDatum(cstring_to_text_with_len(request.start, (int)request.size)),
        .ptype = BYTEAOID};

    DtQuery query = dt_query_parse(runner->table, sql, parameters);

    (void)query_tree_walker(query.tree, refuse_foreign_functions, &home, 0);
    dt_query_plan(&query);
    return query;
}

DtQuery dt_pass_statement(const DtRunner *runner, const char *function,
                          const DtPackedScanSpec *spec, DtBytes request)
{
    const char *sql =
        psprintf("SELECT %s FROM %s", call_on_rows(runner, function, spec), runner->table->name);

    return prepare(runner, sql, spec, request);
}

DtQuery dt_count_statement(const DtRunner *runner, const DtPlanColumn *column)
{
    const DtPlan *plan = runner->table->plan;
    DtPackedScanSpec spec =
        dt_scan_spec_for_stats(plan, palloc0(plan->column_count * sizeof(bool)));
    const char *name = quote_identifier(column->server_name);
    const char *sql = psprintf(
        "SELECT pg_catalog.count(%s), pg_catalog.count(DISTINCT %s%s) FROM %s WHERE %s", name, name,
        column->type.value == DT_TYPE_TEXT ? "::pg_catalog.text COLLATE pg_catalog.\"C\"" : "",
        runner->table->name, call_on_rows(runner, "dtree_pass_trains_on", &spec));

    return prepare(runner, sql, &spec, (DtBytes){"", 0});
}
