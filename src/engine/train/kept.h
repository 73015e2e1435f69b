/*
 * How much of a pruning sequence a model keeps. In these counts the grown tree is one more size,
 * after the sequence's own.
 */
#pragma once

#include "engine/validate/prune.h"

/* How many sizes fit in DT_MAX_MODEL_BYTES. */
int32_t dt_fitting_sizes(const DtHost *host, const DtSchema *schema, const DtRanking *ranking,
                         DtSequence sequence);

/* How many to keep: the one shown, whether or not it fits, and some larger ones that do. */
int32_t dt_kept_sizes(DtSequence sequence, int32_t shown_size);
