/* The text form of a model, in the server's encoding. docs/format.md describes it. */
#pragma once

#include "utils/jsonb.h"

#include "engine/model/model.h"

/* Short, so that it stays first in a jsonb and an unknown version is the first fault met. */
#define DT_VERSION_KEY "dtree"

char *dt_model_to_json(const DtModel *model);

/* The result is yet to be validated, by dt_model_to_datum. */
DtModel dt_model_from_json(char *json);

/*
 * In jsonb_text.c. These stand in for jsonb_in and jsonb_out, which cannot be cancelled and would
 * run for seconds on a large model. `json` must be as dt_model_to_json writes it: a valid object
 * without nulls. Numbers keep the precision of a double.
 */
Jsonb *dt_jsonb_from_text(char *json);
char *dt_jsonb_to_text(Jsonb *jsonb);
