#include "postgres.h"

#include "miscadmin.h"

#include "pg/pg_host.h"
#include "pg/plan/lookup.h"

static int columns_detail(DtNames columns)
{
    const char *list = dt_list_names(columns);

    if (list[0] == '\0')
        return errdetail("The row has no columns.");
    return errdetail("The columns are %s.", list);
}

static int lookup(DtNames columns, DtNames names, int which, const char *what, const char *advice)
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

int dt_lookup_column(DtNames columns, DtNames names, int which, const char *what)
{
    return lookup(columns, names, which, what, NULL);
}

int dt_lookup_target(DtNames columns, DtNames targets, int which)
{
    const char *name = targets.names[which];
    const char *advice = "Give the column's name in single quotes, as in 'species', not its value.";

    if (name[0] == '{' && strchr(name, ':') != NULL)
        advice = "Name the target before the options.";
    else if (name[0] == '{' || strchr(name, ',') != NULL)
        advice =
            "Write several targets as ARRAY['a', 'b'], or cast a list or parameter with ::text[].";
    return lookup(columns, targets, which, "target column", advice);
}
