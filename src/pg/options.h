/*
 * Reading options from a jsonb object. Each error names the key and what it takes. A NULL
 * `options` is an empty object. Lists of keys and of choices end with NULL.
 */
#pragma once

#include "utils/jsonb.h"

#include "pg/names.h"

/* The default of the option "unlabelled". */
#define DT_UNLABELLED "?"

/* Fails unless `options` is an object with only these keys. Call it before the others. */
void dt_options_check_keys(Jsonb *options, const char *const *keys);

/* Refuses an unknown key, which is in UTF-8. */
_Noreturn void dt_option_refuse_key(const char *key, const char *hint);

/* NULL when the key is absent. */
JsonbValue *dt_option_find(Jsonb *options, const char *key);

/* Refuses `value`: option "<key>" must be <takes>. */
_Noreturn void dt_option_refuse(const char *key, JsonbValue *value, const char *takes);

/* Each returns `absent`, or NULL, when the key is. */
int64 dt_option_integer(Jsonb *options, const char *key, int64 min, int64 max, int64 absent);
double dt_option_number(Jsonb *options, const char *key, double min, double max, double absent);
int dt_option_choice(Jsonb *options, const char *key, const char *const *choices, int absent);
const char *dt_option_text(Jsonb *options, const char *key, const char *takes);

/* A list of texts. `names` is NULL when the key is absent. */
DtNames dt_option_names(Jsonb *options, const char *key);

/* For options of several shapes. The text is UTF-8, or NULL if the value is not a string. */
const char *dt_json_text(const JsonbValue *value);
bool dt_json_integer(const JsonbValue *value, int64 min, int64 max, int64 *result);
bool dt_json_number(const JsonbValue *value, double min, double max, double *result);
bool dt_json_is_object(const JsonbValue *value);
