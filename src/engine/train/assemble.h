/* Putting a ranked tree and its names together as a model. */
#pragma once

#include "engine/validate/prune.h"

/* `target_scales` is NULL in classification. */
DtModel dt_assemble_model(const DtHost *host, const DtSchema *schema, const DtOptions *options,
                          const double *target_scales, const DtRanking *ranking,
                          DtSequence sequence, DtChoice choice);
