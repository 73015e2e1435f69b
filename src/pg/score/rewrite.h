/* What the planner support function must know before it rewrites a call of a scoring function. */
#pragma once

#include "nodes/pathnodes.h"

typedef struct DtDataColumns {
    List *values;
    List *names; /* of String; NIL for the elements of an array */
} DtDataColumns;

/*
 * Whether root is sure to be the query that the call belongs to, and one in which a call may change
 * its form. The functions below look the call's variables up in root, so this must hold first.
 */
bool dt_query_allows_rewrite(PlannerInfo *root, const Node *data);

/* No values where the data cannot be taken apart. */
DtDataColumns dt_data_columns(PlannerInfo *root, const Node *data);

/* Whether the planner may look for this call in an index, a partition key or the like. */
bool dt_may_match_stored_expression(PlannerInfo *root, FuncExpr *call);
