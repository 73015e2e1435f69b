/* Builds a jsonb value piece by piece. Texts are UTF-8, and must last until it is finished. */
#pragma once

#include "utils/jsonb.h"

/* Starts as all zeroes. */
typedef struct DtJson {
    JsonbParseState *state;
    JsonbValue *closed; /* the object or array that was ended last */
} DtJson;

/*
 * These add a member under `key`; or, when that is NULL, an element or the outermost value.
 * Of two equal keys in an object, the later is kept.
 */
void dt_json_begin_object(DtJson *json, const char *key);
void dt_json_begin_array(DtJson *json, const char *key);
void dt_json_add_integer(DtJson *json, const char *key, int64 integer);
void dt_json_add_boolean(DtJson *json, const char *key, bool boolean);

/* With every digit that it needs; null unless it is finite. */
void dt_json_add_figure(DtJson *json, const char *key, double figure);

/* NULL is null. */
void dt_json_add_text(DtJson *json, const char *key, const char *text);

/* Adds every member of an object to the one that is open. */
void dt_json_add_members(DtJson *json, Jsonb *object);

void dt_json_end_object(DtJson *json);
void dt_json_end_array(DtJson *json);

Jsonb *dt_json_finish(DtJson *json);
