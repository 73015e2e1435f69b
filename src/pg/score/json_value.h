/* The values of a jsonb object as features and targets, in the forms that to_jsonb gives them. */
#pragma once

#include "utils/jsonb.h"

#include "pg/score/binding.h"

/* A variable's value, in the storage of its slot. Fails on a value of another kind. */
NullableDatum dt_json_cell(const DtBinding *binding, int32 variable, const JsonbValue *value);

/* The elements of an array, or NULL for a JSON null. */
const double *dt_json_elements(const DtArrayColumn *array, const JsonbValue *value);
