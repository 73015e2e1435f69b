/* Counts and fails the engine's calls to the system, which the linker's --wrap sends here. */
#pragma once

#include <stdbool.h>

typedef enum Resource {
    RESOURCE_MALLOC,
    RESOURCE_MMAP,
    RESOURCE_THREAD,
    RESOURCE_COUNT
} Resource;

/* Counts from zero. The request with this number, from 0, fails; -1 fails none. */
void watch_resources(Resource failing, long request);

long requests_for(Resource resource);

/* Taken since watching began, and not given back. */
long outstanding(Resource resource);

/* Whether every thread since then was started with its signals blocked. */
bool threads_block_signals(void);
