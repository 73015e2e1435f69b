/*
 * The expressions of indexes, statistics, partition keys and constraints are never rewritten, and
 * the planner finds them in a query by their form. So a call that might be one of them must stay
 * as it is, or an index would go unused and ON CONFLICT would fail.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic_ext.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/score/rewrite.h"

/* Whether it needs more than constants and one relation, whose number is left in *relation. */
static bool needs_more_than_one_relation(Node *node, int *relation)
{
    if (node == NULL)
        return false;
    if (IsA(node, Param) || IsA(node, SubLink))
        return true;
    if (IsA(node, Var)) {
        const Var *variable = (const Var *)node;

        if (*relation == 0)
            *relation = variable->varno;
        return variable->varlevelsup != 0 || variable->varno != *relation;
    }
    return expression_tree_walker(node, needs_more_than_one_relation, relation);
}

static bool calls(Node *node, Oid *function)
{
    if (node == NULL)
        return false;
    if (IsA(node, FuncExpr) && ((FuncExpr *)node)->funcid == *function)
        return true;
    return expression_tree_walker(node, calls, function);
}

/* The expressions come simplified, so a call inside an inlined SQL function is found too. */
static bool an_index_calls(Relation table, LOCKMODE lock, Oid function)
{
    List *indexes = RelationGetIndexList(table);
    ListCell *cell;

    foreach (cell, indexes) {
        Relation index = index_open(lfirst_oid(cell), lock);
        bool found = calls((Node *)RelationGetIndexExpressions(index), &function) ||
                     calls((Node *)RelationGetIndexPredicate(index), &function);

        index_close(index, NoLock);
        if (found)
            return true;
    }
    return false;
}

static Node *expressions_of_statistics(Oid statistics)
{
    HeapTuple tuple = SearchSysCache1(STATEXTOID, ObjectIdGetDatum(statistics));
    bool is_null;

    if (!HeapTupleIsValid(tuple))
        return NULL;

    Datum stored = SysCacheGetAttr(STATEXTOID, tuple, Anum_pg_statistic_ext_stxexprs, &is_null);
    Node *expressions = is_null ? NULL : stringToNode(TextDatumGetCString(stored));

    ReleaseSysCache(tuple);
    return eval_const_expressions(NULL, expressions);
}

static bool statistics_call(Relation table, Oid function)
{
    List *statistics = RelationGetStatExtList(table);
    ListCell *cell;

    foreach (cell, statistics) {
        if (calls(expressions_of_statistics(lfirst_oid(cell)), &function))
            return true;
    }
    return false;
}

static bool table_may_store(const RangeTblEntry *entry, Oid function)
{
    /* Each child has indexes and constraints of its own, and to open them all would be slow. */
    if (entry->inh && has_subclass(entry->relid))
        return true;

    /* Only with this setting are the constraints of a lone table compared with the query. */
    if (constraint_exclusion == CONSTRAINT_EXCLUSION_ON)
        return true;

    Relation table = table_open(entry->relid, NoLock);
    bool found =
        an_index_calls(table, entry->rellockmode, function) || statistics_call(table, function);

    table_close(table, NoLock);
    return found;
}

bool dt_may_match_stored_expression(PlannerInfo *root, FuncExpr *call)
{
    int relation = 0;

    if (needs_more_than_one_relation((Node *)call->args, &relation) || relation == 0)
        return false;

    const RangeTblEntry *entry = rt_fetch(relation, root->parse->rtable);

    switch (entry->rtekind) {
    case RTE_RELATION:
        return table_may_store(entry, call->funcid);
    case RTE_SUBQUERY:
        /* A condition on its columns may move down to its tables; one on its whole row does not. */
        return !IsA(lsecond(call->args), Var);
    case RTE_CTE:
    case RTE_FUNCTION:
    case RTE_VALUES:
        return false;
    default:
        return true;
    }
}
