/* Putting a ranked tree and its names together as a model. */
#ifndef DTREE_ASSEMBLE_H
#define DTREE_ASSEMBLE_H

#include "engine/prune/prune.h"

/* `target_scales` is NULL in classification. */
DtModel dt_assemble_model(const DtHost *host, const DtSchema *schema, const DtOptions *options,
                          const double *target_scales, const DtRanking *ranking,
                          DtSequence sequence, DtChoice choice);

#endif
