/* The kinds of data that can be taken apart into columns while a query is planned. */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/score/rewrite.h"
#include "pg/values.h"

/* Whether the relation is in the join tree, and no outer join can give a NULL row in its place. */
static bool is_never_null(const Node *tree, int relation)
{
    ListCell *cell;

    check_stack_depth();
    if (IsA(tree, RangeTblRef))
        return ((const RangeTblRef *)tree)->rtindex == relation;
    if (IsA(tree, FromExpr)) {
        foreach (cell, ((const FromExpr *)tree)->fromlist) {
            if (is_never_null(lfirst(cell), relation))
                return true;
        }
        return false;
    }

    const JoinExpr *join = (const JoinExpr *)tree;
    bool inner = join->jointype == JOIN_INNER || join->jointype == JOIN_SEMI;
    bool keeps_left = inner || join->jointype == JOIN_LEFT || join->jointype == JOIN_ANTI;
    bool keeps_right = inner || join->jointype == JOIN_RIGHT;

    return (keeps_left && is_never_null(join->larg, relation)) ||
           (keeps_right && is_never_null(join->rarg, relation));
}

/* A NULL row scores as NULL, but a row of NULLs is scored, and columns cannot tell them apart. */
static bool row_is_present(const Query *query, const Var *row)
{
#if PG_VERSION_NUM >= 160000
    if (row->varnullingrels != NULL)
        return false;
#endif
#if PG_VERSION_NUM >= 180000
    if (row->varreturningtype != VAR_RETURNING_DEFAULT)
        return false;
#endif
    /* The joins of an outer query, and the one that MERGE makes, are not examined. */
    if (row->varlevelsup != 0 || query->commandType == CMD_MERGE)
        return false;
    return row->varno == query->resultRelation ||
           is_never_null((const Node *)query->jointree, row->varno);
}

/* The row of a table, view, subquery or CTE is just its columns. Other kinds are left alone. */
static bool is_row_of(const RangeTblEntry *entry, Oid type)
{
    if (entry->rtekind == RTE_RELATION)
        return get_rel_type_id(entry->relid) == type;
    return (entry->rtekind == RTE_SUBQUERY || entry->rtekind == RTE_CTE) &&
           (type == RECORDOID || get_rel_relkind(get_typ_typrelid(type)) == RELKIND_VIEW);
}

/* A row of a named type has that type's column names, whatever aliases the query gives them. */
static DtDataColumns name_by_type(PlannerInfo *root, List *values, Oid type)
{
    TupleDesc description = lookup_rowtype_tupdesc_copy(type, -1);
    DtDataColumns columns = {0};

    if (list_length(values) != description->natts)
        return columns;
    for (int i = 0; i < description->natts; i++) {
        Form_pg_attribute attribute = TupleDescAttr(description, i);

        if (!attribute->attisdropped) {
            columns.values = lappend(columns.values, list_nth(values, i));
            columns.names = lappend(columns.names, makeString(NameStr(attribute->attname)));
        }
    }
    root->glob->relationOids = lappend_oid(root->glob->relationOids, get_typ_typrelid(type));
    return columns;
}

static DtDataColumns name_columns(PlannerInfo *root, DtDataColumns row, Oid type)
{
    if (type != RECORDOID)
        return name_by_type(root, row.values, type);
    return list_length(row.names) == list_length(row.values) ? row : (DtDataColumns){0};
}

static DtDataColumns columns_of_relation(PlannerInfo *root, const Var *row)
{
    DtDataColumns columns = {0};

    if (row->varattno != InvalidAttrNumber || !row_is_present(root->parse, row))
        return columns;

    RangeTblEntry *entry = rt_fetch(row->varno, root->parse->rtable);

    if (!is_row_of(entry, row->vartype))
        return columns;
#if PG_VERSION_NUM >= 180000
    expandRTE(entry, row->varno, 0, VAR_RETURNING_DEFAULT, -1, true, &columns.names,
              &columns.values);
#else
    expandRTE(entry, row->varno, 0, -1, true, &columns.names, &columns.values);
#endif
    return name_columns(root, columns, row->vartype);
}

DtDataColumns dt_data_columns(PlannerInfo *root, const Node *data)
{
    DtColumnType type;

    if (IsA(data, Var))
        return columns_of_relation(root, (const Var *)data);

    /* ROW(...) is never NULL. The row of a flattened view, subquery or join has this form too. */
    if (IsA(data, RowExpr)) {
        const RowExpr *row = (const RowExpr *)data;

        return name_columns(root, (DtDataColumns){row->args, row->colnames}, row->row_typeid);
    }

    /* Nor is ARRAY[...], and with one dimension its elements are the features. */
    if (IsA(data, ArrayExpr) && !((const ArrayExpr *)data)->multidims &&
        dt_column_type(exprType(data), &type))
        return (DtDataColumns){((const ArrayExpr *)data)->elements, NIL};
    return (DtDataColumns){0};
}
