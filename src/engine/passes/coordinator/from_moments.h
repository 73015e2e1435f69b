/* From the moments in a reply to the figures that the grower takes from rows. */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

/* Fills the job's summary. There must be a training row. */
void dt_node_stats_from_moments(DtCoordinator *job, DtNodeMoments moments);

/* The rest is about the node in the job's summary. */

/* As dt_design_effect_of_rows. */
double dt_design_effect_from_moments(const DtCoordinator *job, DtNodeMoments moments);

/* NULL if no row is held out. In regression its losses are left for dt_losses_from_moments. */
DtHeldOutLoss *dt_held_out_loss_from_moments(DtCoordinator *job, DtNodeMoments moments);

/* `moments` are the answer to DT_ASK_LOSSES. */
DtLossSums dt_losses_from_moments(const DtCoordinator *job, const DtMoments *moments);
