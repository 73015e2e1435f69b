#include "postgres.h"

#include "pg/memory.h"
#include "pg/module.h"
#include "pg/pg_host.h"

typedef struct OwnedArena {
    DtArena arena;
    MemoryContextCallback callback;
} OwnedArena;

static DtBudget budget;

static void free_arena(void *arena)
{
    dt_arena_reset(arena);
}

DtArena *dt_training_arena(MemoryContext owner)
{
    OwnedArena *owned = MemoryContextAlloc(owner, sizeof(OwnedArena));

    budget.limit = (size_t)dt_max_memory_kb * 1024;
    dt_arena_init(&owned->arena, &dt_pg_host, &budget);
    owned->callback = (MemoryContextCallback){.func = free_arena, .arg = &owned->arena};
    MemoryContextRegisterResetCallback(owner, &owned->callback);
    return &owned->arena;
}

size_t dt_training_memory_left(void)
{
    size_t used = atomic_load(&budget.used);

    return used < budget.limit ? budget.limit - used : 0;
}

/* Not in a subtransaction: within one, a recovery conflict on a standby ends the connection. */
bool dt_try_within_memory(void (*work)(void *), void *argument)
{
    MemoryContext caller = CurrentMemoryContext;
    volatile bool fits = true;

    PG_TRY();
    {
        work(argument);
    }
    PG_CATCH();
    {
        if (geterrcode() != ERRCODE_CONFIGURATION_LIMIT_EXCEEDED)
            PG_RE_THROW();
        MemoryContextSwitchTo(caller);
        FlushErrorState();
        fits = false;
    }
    PG_END_TRY();
    return fits;
}
