/*
 * The queries in which a call may be rewritten. PostgreSQL does not say where the call that it
 * offers comes from, and the root that comes with it need not be that of the call's own query.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "pg/score/rewrite.h"

/*
 * A query's own expressions are simplified before its relations are set up. What comes later is a
 * table's constraint, whose variables are numbered apart from the query's, or a call that has been
 * declined already. Indexes, defaults and partition keys come with no query at all.
 */
static bool is_preparing_query(const PlannerInfo *root)
{
    return root != NULL && root->glob != NULL && root->parse != NULL &&
           root->parse->jointree != NULL && root->simple_rel_array == NULL;
}

static bool contains_exists(Node *node, void *context)
{
    if (node == NULL)
        return false;
    if (IsA(node, SubLink) && ((SubLink *)node)->subLinkType == EXISTS_SUBLINK)
        return true;
    if (IsA(node, Query))
        return query_tree_walker((Query *)node, contains_exists, context, 0);
    return expression_tree_walker(node, contains_exists, context);
}

/*
 * To see whether it can hash an EXISTS, the planner simplifies its WHERE with the outer query's
 * root. The EXISTS is still in that query then, unlike one that has been made a join. A call
 * that is declined there is offered again with its own root. Subqueries in FROM and WITH need no
 * search, since an EXISTS in one of them is simplified with that subquery's root.
 */
static bool may_be_inside_exists(const PlannerInfo *root)
{
    return root->parse->hasSubLinks &&
           (query_tree_walker(root->parse, contains_exists, NULL, QTW_IGNORE_RC_SUBQUERIES) ||
            contains_exists((Node *)root->append_rel_list, NULL));
}

/*
 * A placeholder carries a subquery's output through an outer join. Its copies are simplified at
 * different stages and with different roots, yet must all need the same variables.
 */
static bool has_placeholders(const PlannerInfo *root)
{
    return root->glob->lastPHId != 0;
}

/* Whether, after GROUP BY, the data's columns are still there and still agree with its row. */
static bool grouping_keeps_columns(Query *query, const Node *data)
{
    ListCell *cell;

    /* ROLLUP makes a column NULL but not the row that holds it, or the other way around. */
    if (query->groupingSets != NIL)
        return false;

    /* A key in HAVING is computed again if only one of its copies was rewritten. */
    if (query->groupClause != NIL && contain_volatile_functions(query->havingQual))
        return false;

    /* If the data itself is a grouping key, its columns may not survive the grouping. */
    foreach (cell, query->groupClause) {
        if (exprType(get_sortgroupclause_expr(lfirst(cell), query->targetList)) == exprType(data))
            return false;
    }
    return true;
}

bool dt_query_allows_rewrite(PlannerInfo *root, const Node *data)
{
    return is_preparing_query(root) && !has_placeholders(root) &&
           grouping_keeps_columns(root->parse, data) && !may_be_inside_exists(root);
}
