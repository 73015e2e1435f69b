/*
 * Reading a table, view or foreign table as a SELECT of the planned columns would: with the user's
 * privileges and row-level security, and a snapshot that is taken once the locks are held.
 */
#pragma once

#include "pg/rows/unpack.h"

typedef struct DtTable {
    Oid id;
    const char *name; /* qualified and quoted, for SQL */
    const DtPlan *plan;
} DtTable;

/* Runs in a context that is reset after each row. Returns false to stop the scan. */
typedef bool (*DtRowCallback)(void *argument, DtUnpacked *row);

/*
 * Locks the table until the transaction ends, and makes active the snapshot that all its scans and
 * queries share. Allocates in the current context.
 */
DtTable dt_table_open(Oid id, DtPlanArguments arguments);

/* Gives up the snapshot of the table last opened. After an error the server does that. */
void dt_table_close(void);

/* Reports the rows read to dtree_progress. False if the callback stopped it. */
bool dt_table_scan(const DtTable *table, DtRowCallback callback, void *argument);
