/* The text form of a model, in the server's encoding. docs/format.md describes it. */
#pragma once

#include "engine/model/model.h"

/* Short, so that it stays first in a jsonb and an unknown version is the first fault met. */
#define DT_VERSION_KEY "dtree"

char *dt_model_to_json(const DtModel *model);

/* The result is yet to be validated, by dt_model_to_datum. */
DtModel dt_model_from_json(char *json);
