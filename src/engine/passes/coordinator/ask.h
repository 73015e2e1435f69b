/* Deciding what the next pass asks. */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

/* Asks for what the nodes need, apart from rows, as far as one reply can hold it. */
DtPassRequest dt_next_request(DtCoordinator *job);

void dt_ask_for_stats(DtPassRequest *request, DtNodeRequest *stop);
