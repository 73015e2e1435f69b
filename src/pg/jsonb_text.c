#include "postgres.h"

#include <math.h>

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/memutils.h"

#include "pg/model_json.h"

/* More than any integer of a model has, or any double in scientific notation. */
#define MAX_NUMBER_LENGTH 32

static void advance(JsonLexContext *lexer)
{
    CHECK_FOR_INTERRUPTS();
    if (json_lex(lexer) != JSON_SUCCESS || lexer->token_type == JSON_TOKEN_END)
        elog(ERROR, "the text of a dtree model is not JSON");
}

static JsonbValue current_scalar(const JsonLexContext *lexer)
{
    if (lexer->token_type == JSON_TOKEN_STRING) {
        StringInfo string = (StringInfo)lexer->strval;

        return (JsonbValue){.type = jbvString, .val.string = {string->len, pstrdup(string->data)}};
    }
    if (lexer->token_type == JSON_TOKEN_NUMBER) {
        char *digits = pnstrdup(lexer->token_start, lexer->token_terminator - lexer->token_start);
        Datum number = DirectFunctionCall3(numeric_in, CStringGetDatum(digits),
                                           ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

        pfree(digits);
        return (JsonbValue){.type = jbvNumeric, .val.numeric = DatumGetNumeric(number)};
    }
    return (JsonbValue){.type = jbvBool, .val.boolean = lexer->token_type == JSON_TOKEN_TRUE};
}

static void push_scalar(JsonbParseState **state, const JsonLexContext *lexer, bool after_colon)
{
    JsonbValue value = current_scalar(lexer);

    if ((*state)->contVal.type == jbvArray)
        pushJsonbValue(state, WJB_ELEM, &value);
    else
        pushJsonbValue(state, after_colon ? WJB_VALUE : WJB_KEY, &value);
}

static JsonbValue *read_object(JsonLexContext *lexer)
{
    JsonbParseState *state = NULL;
    JsonbValue *object = NULL;

    advance(lexer);
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
    while (state != NULL) {
        bool after_colon = lexer->token_type == JSON_TOKEN_COLON;

        advance(lexer);
        switch (lexer->token_type) {
        case JSON_TOKEN_OBJECT_START:
            pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
            break;
        case JSON_TOKEN_OBJECT_END:
            object = pushJsonbValue(&state, WJB_END_OBJECT, NULL);
            break;
        case JSON_TOKEN_ARRAY_START:
            pushJsonbValue(&state, WJB_BEGIN_ARRAY, NULL);
            break;
        case JSON_TOKEN_ARRAY_END:
            pushJsonbValue(&state, WJB_END_ARRAY, NULL);
            break;
        case JSON_TOKEN_COMMA:
        case JSON_TOKEN_COLON:
            break;
        default:
            push_scalar(&state, lexer, after_colon);
        }
    }
    return object;
}

Jsonb *dt_jsonb_from_text(char *json)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "dtree jsonb values", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    int length = (int)strlen(json);

#if PG_VERSION_NUM >= 170000
    JsonbValue *object =
        read_object(makeJsonLexContextCstringLen(NULL, json, length, GetDatabaseEncoding(), true));
#else
    JsonbValue *object =
        read_object(makeJsonLexContextCstringLen(json, length, GetDatabaseEncoding(), true));
#endif

    MemoryContextSwitchTo(caller);

    Jsonb *jsonb = JsonbValueToJsonb(object);

    MemoryContextDelete(memory);
    return jsonb;
}

/* A numeric prints without an exponent, so that 1e-300 would take 302 bytes. */
static void write_number(StringInfo json, Numeric number)
{
    char *digits = DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(number)));

    if (strlen(digits) <= MAX_NUMBER_LENGTH) {
        appendStringInfoString(json, digits);
    } else {
        double figure = strtod(digits, NULL);

        if (isinf(figure))
            appendStringInfoString(json, "1e999"); /* short, and still out of range */
        else
            appendStringInfo(json, "%.16e", figure);
    }
    pfree(digits);
}

static void write_scalar(StringInfo json, const JsonbValue *value)
{
    if (value->type == jbvString) {
        char *string = pnstrdup(value->val.string.val, value->val.string.len);

        escape_json(json, string);
        pfree(string);
    } else if (value->type == jbvNumeric) {
        write_number(json, value->val.numeric);
    } else if (value->type == jbvBool) {
        appendStringInfoString(json, value->val.boolean ? "true" : "false");
    } else {
        appendStringInfoString(json, "null");
    }
}

char *dt_jsonb_to_text(Jsonb *jsonb)
{
    JsonbIterator *iterator = JsonbIteratorInit(&jsonb->root);
    JsonbIteratorToken token;
    JsonbValue value;
    StringInfoData json;
    bool after_value = false;

    initStringInfo(&json);
    if (JsonbExtractScalar(&jsonb->root, &value)) {
        write_scalar(&json, &value);
        return json.data;
    }
    while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE) {
        bool opens = token == WJB_BEGIN_OBJECT || token == WJB_BEGIN_ARRAY;
        bool closes = token == WJB_END_OBJECT || token == WJB_END_ARRAY;

        CHECK_FOR_INTERRUPTS();
        if (after_value && !closes)
            appendStringInfoChar(&json, ',');
        if (opens)
            appendStringInfoChar(&json, token == WJB_BEGIN_OBJECT ? '{' : '[');
        else if (closes)
            appendStringInfoChar(&json, token == WJB_END_OBJECT ? '}' : ']');
        else
            write_scalar(&json, &value);
        if (token == WJB_KEY)
            appendStringInfoChar(&json, ':');
        after_value = !opens && token != WJB_KEY;
    }
    return json.data;
}
