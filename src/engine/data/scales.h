/* The factors for classes and targets that follow from the statistics of all rows. */
#pragma once

#include "engine/data/node_stats.h"

/* The class weights that give each class the same total. */
const double *dt_balancing_weights(const DtHost *host, const DtNodeStats *all);

double *dt_unit_scales(const DtHost *host, uint32_t count);

/* All 1, unless the schema standardizes. Fails on a target that varies too little. */
const double *dt_target_scales(const DtHost *host, const DtSchema *schema, const DtNodeStats *all);
