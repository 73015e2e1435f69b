/* Finding the columns that a call names, with advice when one is not there. */
#pragma once

#include "pg/names.h"

/* The index of the column for names.names[which]. `what` begins the error: "fold column". */
int dt_lookup_column(DtNames columns, DtNames names, int which, const char *what);

/* Likewise, knowing the usual slips in a target argument of type text. */
int dt_lookup_target(DtNames columns, DtNames targets, int which);
