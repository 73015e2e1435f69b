/* Labels that a person would read as the same, and that training keeps apart. */
#pragma once

#include "engine/train/train.h"

/*
 * Finds two texts, among the column's levels and `extra` (or NULL), that differ only in the spaces
 * around them or in the case of ASCII letters. Single letters are taken to be codes, in which case
 * counts. Allocates in the current context.
 */
bool dt_find_lookalikes(const DtColumn *column, const char *extra, const char *pair[2]);
