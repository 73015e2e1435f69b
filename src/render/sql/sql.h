/*
 * SQL that needs no extension and sends each row where dt_route does. A condition is true
 * for exactly the rows that it stands for; for the others it is false or NULL.
 */
#pragma once

#include "render/text/constraint.h"
#include "render/text/writer.h"

/* The rows that take one side of an inner node. */
void dt_write_sql_branch(DtWriter *out, const DtModel *model, int32_t node, DtSide side);

/* The rows that reach the walk's node. */
void dt_write_sql_rule(DtWriter *out, const DtWalk *walk, DtConstraints *scratch);

void dt_write_sql_float8(DtWriter *out, double value);

typedef enum DtSqlOutput {
    DT_SQL_PREDICTION,
    DT_SQL_PROBABILITY,
    DT_SQL_LEAF
} DtSqlOutput;

/* The tree as one expression. A probability is that of `label`, or if -1, of each leaf's own. */
void dt_write_sql_case(DtWriter *out, const DtModel *model, DtSqlOutput output, int32_t label);
