/*
 * Between jsonb and the text of a model. These stand in for jsonb_in and jsonb_out, which cannot be
 * cancelled and would run for seconds on a large one.
 */
#pragma once

#include "utils/jsonb.h"

/* `json` must be a valid JSON object without nulls, as dt_model_to_json writes. */
Jsonb *dt_jsonb_from_text(char *json);

/* Numbers keep the precision of a double. */
char *dt_jsonb_to_text(Jsonb *jsonb);
