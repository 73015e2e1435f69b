/* From the grown trees to a pruned and validated model. */
#ifndef DTREE_CONCLUDE_H
#define DTREE_CONCLUDE_H

#include "engine/passes/job.h"

/* Leaves the findings out. */
DtTrained dt_conclude_training(DtPassJob *job);

#endif
