/* The transforms of a row's targets that need no other row. */
#pragma once

#include "engine/model/model.h"

/*
 * Transforms finite targets in place; "none" and "standardize" leave them alone. Fails on a row of
 * zeros, and on a negative target where shares are taken. `names` are the targets', for that error.
 */
void dt_transform_row(const DtHost *host, DtTransform transform, double *targets,
                      const char *const *names, uint32_t count);
