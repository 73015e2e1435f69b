/* Taking each node as far as a pass's reply allows. */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

/* Uses the reply up. */
void dt_advance_nodes(DtCoordinator *job, const DtPassRequest *request, DtPassReply *reply);
