/* What the first pass's sample of rows is used for. */
#ifndef DTREE_SAMPLE_H
#define DTREE_SAMPLE_H

#include "engine/passes/job.h"

/* Makes an inquiry draw the sample too. */
void dt_ask_for_sample(const DtPassJob *job, DtInquiry *inquiry);

/* Keeps the reply's rows in the job, and plans the codes of the features by them. */
void dt_take_sample(DtPassJob *job, const DtReply *reply);

/* For random folds. Takes a pass, and a second if many of the sampled rows have twins. */
DtCopies dt_find_copies_in_passes(DtPassJob *job);

#endif
