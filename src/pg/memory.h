/* Training memory. All arenas of a backend share one budget, which is dtree.max_memory. */
#pragma once

#include "engine/support/arena.h"

/* A new arena that is freed when `owner` is reset or deleted, as it is after an error. */
DtArena *dt_training_arena(MemoryContext owner);

size_t dt_training_memory_left(void);

/*
 * Runs `work`, and returns false if it failed for lack of training memory. Nothing is undone, so it
 * must hold nothing but memory when it allocates: no scan, buffer, lock or file.
 */
bool dt_try_within_memory(void (*work)(void *), void *argument);
