/* The validator. Every model passes it on the way in, so the code that reads one checks nothing. */
#pragma once

#include "engine/model/model.h"

/*
 * For a model that was just packed, so that its spans and texts lie within it and none overlap.
 * What only the server can judge (encodings, and the JSON of the options) is left to it.
 */
void dt_check_model(const DtHost *host, const DtModel *model);

#define dt_refuse_model(host, ...)                                                                 \
    dt_fail(host, DT_ERROR_BAD_MODEL, NULL, "invalid dtree model: " __VA_ARGS__)
