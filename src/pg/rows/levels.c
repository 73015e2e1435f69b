#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/float.h"

#include "engine/support/hash.h"
#include "pg/rows/levels.h"

#define MAX_NUMBER_LENGTH 64

/* More different numbers than this are not likely to be codes. */
#define MAX_CODES 12

/* A measurement may have a few words among its values, such as "<5" or "unknown". */
#define NUMBERS_PER_WORD 4

typedef enum TextKind {
    WORD,
    ZERO_PADDED,
    MISSING_MARK,
    DIGITS,
    OTHER_NUMBER
} TextKind;

/* A value of up to 64 bits is looked up by its hash alone, since dt_hash_mix is one-to-one. */
static inline bool as_bits(DtStorage storage, Datum value, uint64 *bits)
{
    double number;

    switch (storage) {
    case DT_STORED_BOOLEAN:
        *bits = DatumGetBool(value);
        return true;
    case DT_STORED_INT2:
        *bits = (uint64)DatumGetInt16(value);
        return true;
    case DT_STORED_INT4:
    case DT_STORED_ENUM:
        *bits = DatumGetUInt32(value);
        return true;
    case DT_STORED_INT8:
        *bits = DatumGetUInt64(value);
        return true;
    case DT_STORED_FLOAT4:
    case DT_STORED_FLOAT8:
        number = dt_datum_to_double(storage, value) + 0.0; /* turns -0 into 0 */
        memcpy(bits, &number, sizeof(number));
        return true;
    default:
        return false;
    }
}

int32 dt_levels_find(const DtLevels *levels, DtStorage storage, Datum value, DtNewLevel *unseen)
{
    DtLabel *label = &unseen->label;
    uint64 bits;

    if (as_bits(storage, value, &bits)) {
        unseen->hash = dt_hash_mix(bits);

        int32 level = dt_dictionary_find(&levels->dictionary, unseen->hash, NULL);

        if (level < 0)
            unseen->status = dt_datum_to_label(storage, value, label);
        return level;
    }
    unseen->status = dt_datum_to_label(storage, value, label);
    if (unseen->status != DT_LABEL_OK)
        return -1;
    unseen->hash = dt_hash_label(label);
    return dt_dictionary_find(&levels->dictionary, unseen->hash, label);
}

/* Accepts numbers as people write them, such as "1,5" and "1 000". "007" is a code. */
static TextKind kind_of_text(const char *bytes, size_t length)
{
    static const char *const missing_marks[] = {"",     "?",    "NA", "N/A", "#N/A",
                                                "NULL", "None", "-",  ".",   "NaN"};
    char text[MAX_NUMBER_LENGTH];
    size_t kept = 0;
    char *end;

    if (length >= sizeof(text))
        return WORD;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] != ' ')
            text[kept++] = bytes[i];
    }
    text[kept] = '\0';
    for (size_t i = 0; i < lengthof(missing_marks); i++) {
        if (pg_strcasecmp(text, missing_marks[i]) == 0)
            return MISSING_MARK;
    }
    if (text[0] == '0' && text[1] != '\0' && strchr(".,eE", text[1]) == NULL)
        return ZERO_PADDED;
    if (strspn(text, "0123456789") == kept)
        return DIGITS;
    for (char *comma; (comma = strchr(text, ',')) != NULL;)
        memmove(comma, comma + 1, strlen(comma));
    (void)strtod(text, &end);
    return end > text && *end == '\0' ? OTHER_NUMBER : WORD;
}

int32 dt_levels_add(const DtHost *host, DtLevels *levels, const DtNewLevel *unseen)
{
    if (!levels->has_words) {
        TextKind kind = kind_of_text(unseen->label.bytes, unseen->label.length);

        levels->has_words = kind == WORD || kind == ZERO_PADDED;
        levels->has_fractions |= kind == OTHER_NUMBER;
    }
    return dt_dictionary_add(host, &levels->dictionary, unseen->hash, &unseen->label);
}

bool dt_levels_are_mostly_numbers(const DtLevels *levels)
{
    const DtDictionary *dictionary = &levels->dictionary;
    uint32 numbers = 0;
    uint32 words = 0;

    if (dictionary->texts_forgotten)
        return !levels->has_words && dictionary->count > MAX_CODES;
    for (uint32 i = 0; i < dictionary->count; i++) {
        TextKind kind = kind_of_text(dictionary->texts[i], strlen(dictionary->texts[i]));

        CHECK_FOR_INTERRUPTS();
        numbers += kind == DIGITS || kind == OTHER_NUMBER;
        words += kind == WORD;
        if (kind == ZERO_PADDED || NUMBERS_PER_WORD * words > dictionary->count)
            return false;
    }
    return numbers > MAX_CODES && NUMBERS_PER_WORD * words <= numbers;
}

void dt_refuse_label(const char *column, const char *use, DtStorage storage, Datum value)
{
    DtLabel label;

    if (dt_datum_to_label(storage, value, &label) == DT_LABEL_NOT_UNICODE)
        ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
                errmsg("column \"%s\" has the value \"%s\", which cannot be a %s", column,
                       label.bytes, use),
                errdetail("A model's texts are UTF-8, and this one has no such form."),
                errhint("Correct the value, or leave the column out."));

    const char *number = storage == DT_STORED_NUMERIC
                             ? DatumGetCString(DirectFunctionCall1(numeric_out, value))
                             : float8out_internal(dt_datum_to_double(storage, value));

    ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
            errmsg("column \"%s\" has the value %s, which cannot be a %s", column, number, use),
            errdetail("Only whole numbers can be."), errhint("Cast the column to text."));
}
