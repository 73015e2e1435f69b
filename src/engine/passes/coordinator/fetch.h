/* Bringing the rows of small nodes here, in one pass for all trees. */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

/* Finishes the nodes that need rows, or sends them back to the passes. False if there are none. */
bool dt_finish_small_nodes(DtCoordinator *job);
