/* Finding the column, key or choice that a user's name stands for. */
#pragma once

#include "access/tupdesc.h"

/* A NULL entry matches nothing. */
typedef struct DtNames {
    const char *const *names;
    int count;
} DtNames;

#define DT_NAME_ABSENT (-1)
#define DT_NAME_AMBIGUOUS (-2)

/* A row's column names in UTF-8, by attribute index; NULL for a dropped column. */
DtNames dt_column_names(TupleDesc row);

/*
 * The index of the column called `name`, or else of the only one that differs from it in the case
 * of ASCII letters alone and belongs to none of `others`, a list that may include `name` itself.
 */
int dt_match_name(const char *name, DtNames columns, DtNames others);

/* For a message: the first few in quotes, in the server's encoding. Empty if there are none. */
const char *dt_list_names(DtNames names);

/* Advice if the columns have lost their names on the way to the function; else NULL. */
const char *dt_advice_on_lost_names(DtNames columns);

/* The candidate that `name` is likely a misspelling of, or NULL. All are UTF-8. */
const char *dt_closest_name(const char *name, DtNames candidates);

/*
 * The index of the column for names.names[which], or an error that begins with `what`, such as
 * "fold column". `advice`, which may be NULL, is its hint when no better one is found.
 */
int dt_lookup_column(DtNames columns, DtNames names, int which, const char *what,
                     const char *advice);

/* The index of `name` in a list in byte order, or DT_NAME_ABSENT. */
int dt_search_names(DtNames sorted, const char *name);
