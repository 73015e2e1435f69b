/* Splitting one node: the choice, its surrogates, and every row's way to a child. */
#pragma once

#include "engine/grow/grower.h"

/*
 * Needs the node's summary and its sums in the grower. Returns false if no split is allowed.
 * Otherwise fills both `children`, and leaves each row's side in the grower.
 */
bool dt_divide_node(DtGrower *grower, const DtTreeSpec *growth, DtTreeNode *node,
                    const DtNodeRows *rows, DtSample *children);
