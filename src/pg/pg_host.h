/* PostgreSQL as the engine's host. */
#pragma once

#include "fmgr.h"

#include "engine/support/host.h"

/* Allocates in the current memory context, and fails through ereport. */
extern const DtHost dt_pg_host;

/* Groups of hash aggregates that hold training memory, less one for each. Only a hint reads it. */
extern int64 dt_other_hashed_groups;

/* The engine's texts are UTF-8. Either function may return its argument. */
const char *dt_to_server(const char *utf8);
const char *dt_to_utf8(const char *server);

/* The memory of an aggregate's state. Fails when the function was not called by an aggregate. */
MemoryContext dt_aggregate_memory(FunctionCallInfo fcinfo);
