/* From the grown trees to a pruned and validated model. */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

/* Leaves the findings out. */
DtTrained dt_conclude_training(DtCoordinator *job);
