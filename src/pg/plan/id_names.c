/*
 * Column names that suggest an identifier, such as "PatientId", "order_no" or "site". A name alone
 * leaves no column out: rows/features.c also looks at the values.
 */
#include "postgres.h"

#include "nodes/pg_list.h"
#include "utils/formatting.h"

#include "pg/plan/plan.h"

/* Whole names, without case or punctuation. "Unnamed: 0" and "level_0" come from pandas. */
static const char *const identifier_names[] = {
    "index",    "idx",       "unnamed0", "level0",      "row",      "rownames", "rowname",
    "rownum",   "rownumber", "record",   "obs",         "case",     "sample",   "specimen",
    "site",     "plot",      "station",  "quadrat",     "transect", "subject",  "patient",
    "customer", "account",   "serial",   "observation", "user",     "person",   "individual",
    "invoice",  "ticket",    "entry",    "participant", "employee", "student",  "respondent",
    "rowindex", "rowidx",    NULL};

/* Last words, as in "order_no". A "uv_index" or a "zip_code" is not among them. */
static const char *const identifier_endings[] = {"id",  "key",    "pk",         "no",  "nr", "nbr",
                                                 "num", "number", "identifier", "ref", NULL};

/* SQL folds PatientId to patientid, so any word but these that ends in "id" may be one. */
static const char *const ordinary_words[] = {
    "acid",     "aid",     "arid",     "bid",        "colloid",    "covid",
    "fluid",    "grid",    "humid",    "lipid",      "mid",        "paid",
    "prepaid",  "repaid",  "unpaid",   "amountpaid", "rapid",      "solid",
    "valid",    "squid",   "liquid",   "thyroid",    "carotenoid", "hybrid",
    "centroid", "steroid", "alkaloid", "flavonoid",  "flavanoid",  NULL};

static bool is_listed(const char *word, const char *const *list)
{
    while (*list != NULL && strcmp(*list, word) != 0)
        list++;
    return *list != NULL;
}

static bool is_lower(char byte)
{
    return byte >= 'a' && byte <= 'z';
}

static bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static bool is_in_word(char byte)
{
    return is_lower(byte) || is_upper(byte) || (byte >= '0' && byte <= '9') || IS_HIGHBIT_SET(byte);
}

/* In lower case. Punctuation ends a word, and so does a capital after a small letter. */
static List *split_words(const char *name)
{
    List *words = NIL;

    while (*name != '\0') {
        size_t length = 0;

        while (is_in_word(name[length]) &&
               !(length > 0 && is_lower(name[length - 1]) && is_upper(name[length])))
            length++;
        if (length > 0)
            words = lappend(words, asc_tolower(name, length));
        name += Max(length, 1);
    }
    return words;
}

static bool is_named_id(const char *name)
{
    size_t length = strlen(name);

    return pg_strcasecmp(name, "id") == 0 ||
           (length >= 3 && pg_strcasecmp(name + length - 3, "_id") == 0);
}

DtNameEvidence dt_name_evidence(const char *name)
{
    List *words = split_words(name);
    const char *joined = "";
    ListCell *word;

    if (is_named_id(name))
        return DT_NAMED_ID;

    /* R gives its row names no heading, or "...1" when it reads them back. */
    if (words == NIL || strcmp(name, "...1") == 0)
        return DT_NAMED_AS_IDENTIFIER;
    foreach (word, words)
        joined = psprintf("%s%s", joined, (const char *)lfirst(word));

    const char *last = llast(words);
    size_t length = strlen(last);

    if (strcmp(linitial(words), "id") == 0 || is_listed(last, identifier_endings) ||
        is_listed(joined, identifier_names))
        return DT_NAMED_AS_IDENTIFIER;
    if (length < 2 || strcmp(last + length - 2, "id") != 0 || is_listed(last, ordinary_words))
        return DT_NAMED_ORDINARILY;
    return is_listed(pnstrdup(last, length - 2), identifier_names) ? DT_NAMED_AS_IDENTIFIER
                                                                   : DT_NAME_ENDS_IN_ID;
}
