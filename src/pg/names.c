#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/varlena.h"

#include "pg/names.h"
#include "pg/pg_host.h"

#define MAX_TYPOS 3
#define MAX_LISTED_NAMES 12

/* A name this long may be part of the right one, as "depth" is of "max_depth". */
#define MIN_PART 4

DtNames dt_column_names(TupleDesc row)
{
    const char **names = palloc0(row->natts * sizeof(char *));

    for (int i = 0; i < row->natts; i++) {
        const FormData_pg_attribute *attribute = TupleDescAttr(row, i);

        if (!attribute->attisdropped)
            names[i] = pstrdup(dt_to_utf8(NameStr(attribute->attname)));
    }
    return (DtNames){names, row->natts};
}

static int find_exact(const char *name, DtNames list)
{
    int found = DT_NAME_ABSENT;

    for (int i = 0; i < list.count; i++) {
        if (list.names[i] != NULL && strcmp(list.names[i], name) == 0)
            found = found == DT_NAME_ABSENT ? i : DT_NAME_AMBIGUOUS;
    }
    return found;
}

/* As PostgreSQL folds identifiers in UTF-8, and so the same in every locale. */
static bool differs_only_in_case(const char *name, const char *other)
{
    size_t i = 0;

    if (other == NULL || strcmp(name, other) == 0)
        return false;
    while (name[i] != '\0' && pg_ascii_tolower(name[i]) == pg_ascii_tolower(other[i]))
        i++;
    return name[i] == other[i];
}

int dt_match_name(const char *name, DtNames columns, DtNames others)
{
    int found = find_exact(name, columns);

    if (found != DT_NAME_ABSENT)
        return found;
    for (int i = 0; i < columns.count; i++) {
        if (differs_only_in_case(name, columns.names[i]) &&
            find_exact(columns.names[i], others) == DT_NAME_ABSENT)
            found = found == DT_NAME_ABSENT ? i : DT_NAME_AMBIGUOUS;
    }

    /* It is also ambiguous if another name without an exact match would get that column. */
    for (int i = 0; i < others.count && found >= 0; i++) {
        if (differs_only_in_case(name, others.names[i]) &&
            find_exact(others.names[i], columns) == DT_NAME_ABSENT)
            found = DT_NAME_AMBIGUOUS;
    }
    return found;
}

const char *dt_list_names(DtNames names)
{
    StringInfoData list;
    int count = 0;

    initStringInfo(&list);
    for (int i = 0; i < names.count; i++) {
        if (names.names[i] != NULL && ++count <= MAX_LISTED_NAMES)
            appendStringInfo(&list, "%s\"%s\"", count > 1 ? ", " : "", names.names[i]);
    }
    if (count > MAX_LISTED_NAMES)
        appendStringInfo(&list, " and %d more", count - MAX_LISTED_NAMES);
    return dt_to_server(list.data);
}

/* Citus sends a subquery's row as ROW(...), whose columns are unnamed or called f1, f2, ... */
const char *dt_advice_on_lost_names(DtNames columns)
{
    for (int i = 0; i < columns.count; i++) {
        const char *name = columns.names[i];

        if (name == NULL || (name[0] != '\0' && strcmp(name, psprintf("f%d", i + 1)) != 0))
            return NULL;
    }
    if (columns.count == 0)
        return NULL;
    return "ROW(...) has no column names, and on a distributed table a subquery's row loses them. "
           "Use a view, or a WITH query that is MATERIALIZED.";
}

const char *dt_closest_name(const char *name, DtNames candidates)
{
    int length = (int)strlen(name);
    int best_distance = Min(MAX_TYPOS, length / 2) + 1;
    const char *best = NULL;

    if (length >= 4 * NAMEDATALEN)
        return NULL;
    for (int i = 0; i < candidates.count; i++) {
        const char *candidate = candidates.names[i];

        if (candidate == NULL)
            continue;
        if (differs_only_in_case(name, candidate))
            return candidate;

        const char *from = dt_to_server(name);
        const char *to = dt_to_server(candidate);
        int distance = varstr_levenshtein_less_equal(from, (int)strlen(from), to, (int)strlen(to),
                                                     1, 1, 1, MAX_TYPOS, true);

        if (distance < best_distance) {
            best_distance = distance;
            best = candidate;
        } else if (best == NULL && length >= MIN_PART && strstr(candidate, name) != NULL) {
            best = candidate;
        }
    }
    return best;
}

static int columns_detail(DtNames columns)
{
    const char *list = dt_list_names(columns);

    if (list[0] == '\0')
        return errdetail("The row has no columns.");
    return errdetail("The columns are %s.", list);
}

int dt_lookup_column(DtNames columns, DtNames names, int which, const char *what,
                     const char *advice)
{
    const char *name = names.names[which];
    int index = dt_match_name(name, columns, names);

    CHECK_FOR_INTERRUPTS();
    if (index == DT_NAME_AMBIGUOUS)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("%s \"%s\" is ambiguous", what, dt_to_server(name)), columns_detail(columns),
                errhint("Give each column a name of its own, and write it exactly."));
    if (index == DT_NAME_ABSENT) {
        const char *closest = dt_closest_name(name, columns);

        if (dt_advice_on_lost_names(columns) != NULL)
            advice = dt_advice_on_lost_names(columns);
        else if (closest != NULL)
            advice = psprintf("Perhaps you meant \"%s\".", dt_to_server(closest));
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("%s \"%s\" does not exist", what, dt_to_server(name)),
                columns_detail(columns), advice != NULL ? errhint("%s", advice) : 0);
    }
    return index;
}

static int compare_with_entry(const void *name, const void *entry)
{
    return strcmp(name, *(const char *const *)entry);
}

int dt_search_names(DtNames sorted, const char *name)
{
    const char *const *found =
        bsearch(name, sorted.names, sorted.count, sizeof(char *), compare_with_entry);

    return found != NULL ? (int)(found - sorted.names) : DT_NAME_ABSENT;
}
