#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "pg/json_builder.h"
#include "pg/pg_host.h"

static JsonbValue string_value(const char *utf8)
{
    char *string = unconstify(char *, dt_to_server(utf8));

    return (JsonbValue){.type = jbvString, .val.string = {(int)strlen(string), string}};
}

static void add_key(DtJson *json, const char *key)
{
    CHECK_FOR_INTERRUPTS();
    if (key != NULL) {
        JsonbValue value = string_value(key);

        pushJsonbValue(&json->state, WJB_KEY, &value);
    }
}

void dt_json_begin_object(DtJson *json, const char *key)
{
    add_key(json, key);
    pushJsonbValue(&json->state, WJB_BEGIN_OBJECT, NULL);
}

void dt_json_begin_array(DtJson *json, const char *key)
{
    add_key(json, key);
    pushJsonbValue(&json->state, WJB_BEGIN_ARRAY, NULL);
}

static void add_value(DtJson *json, const char *key, JsonbValue *value)
{
    add_key(json, key);
    pushJsonbValue(&json->state, key != NULL ? WJB_VALUE : WJB_ELEM, value);
}

void dt_json_add_integer(DtJson *json, const char *key, int64 integer)
{
    JsonbValue value = {.type = jbvNumeric, .val.numeric = int64_to_numeric(integer)};

    add_value(json, key, &value);
}

void dt_json_add_boolean(DtJson *json, const char *key, bool boolean)
{
    JsonbValue value = {.type = jbvBool, .val.boolean = boolean};

    add_value(json, key, &value);
}

/* The cast from float8 to numeric would keep only 15 digits. */
void dt_json_add_figure(DtJson *json, const char *key, double figure)
{
    JsonbValue value = {.type = jbvNull};
    char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

    if (isfinite(figure)) {
        double_to_shortest_decimal_buf(figure, digits);
        value.type = jbvNumeric;
        value.val.numeric = DatumGetNumeric(DirectFunctionCall3(
            numeric_in, CStringGetDatum(digits), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
    }
    add_value(json, key, &value);
}

void dt_json_add_text(DtJson *json, const char *key, const char *text)
{
    JsonbValue value = text != NULL ? string_value(text) : (JsonbValue){.type = jbvNull};

    add_value(json, key, &value);
}

void dt_json_add_members(DtJson *json, Jsonb *object)
{
    JsonbIterator *iterator = JsonbIteratorInit(&object->root);
    JsonbIteratorToken token;
    JsonbValue value;

    while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE) {
        if (token == WJB_KEY || token == WJB_VALUE)
            pushJsonbValue(&json->state, token, &value);
    }
}

void dt_json_end_object(DtJson *json)
{
    json->closed = pushJsonbValue(&json->state, WJB_END_OBJECT, NULL);
}

void dt_json_end_array(DtJson *json)
{
    json->closed = pushJsonbValue(&json->state, WJB_END_ARRAY, NULL);
}

Jsonb *dt_json_finish(DtJson *json)
{
    return JsonbValueToJsonb(json->closed);
}
