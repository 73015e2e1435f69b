/* What the first pass's sample of rows is used for. */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

/* Makes an request draw the sample too. */
void dt_ask_for_sample(const DtCoordinator *job, DtPassRequest *request);

/* Keeps the reply's rows in the job, and plans the codes of the features by them. */
void dt_take_sample(DtCoordinator *job, const DtPassReply *reply);

/* For random folds. Takes a pass, and a second if many of the sampled rows have twins. */
DtCopies dt_find_copies_in_passes(DtCoordinator *job);
