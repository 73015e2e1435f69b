#include "postgres.h"

#include "utils/memutils.h"

#include "pg/score/call_site.h"

#define MAX_BINDING_BYTES ((size_t)64 * 1024 * 1024)

typedef struct KnownModel {
    DtDigest key;
    DtBinding *binding;
} KnownModel;

DtCallSite *dt_call_site_new(FunctionCallInfo fcinfo, bool with_targets)
{
    MemoryContext memory = fcinfo->flinfo->fn_mcxt;
    DtCallSite *site = MemoryContextAllocZero(memory, sizeof(DtCallSite));

    site->with_targets = with_targets;
    site->shape_memory = AllocSetContextCreate(memory, "dtree data shape", ALLOCSET_DEFAULT_SIZES);
    site->binding_memory = AllocSetContextCreate(memory, "dtree bindings", ALLOCSET_DEFAULT_SIZES);
    return site;
}

static void drop_bindings(DtCallSite *site)
{
    site->row.binding = NULL;
    site->bindings = NULL;
    MemoryContextReset(site->binding_memory);
}

void dt_call_site_reset(DtCallSite *site)
{
    drop_bindings(site);
    site->shape = (DtShape){0};
    site->row_type = 0;
    MemoryContextReset(site->shape_memory);
}

MemoryContext dt_binding_memory(FunctionCallInfo fcinfo)
{
    const DtCallSite *site = fcinfo->flinfo->fn_extra;

    return MemoryContextMemAllocated(site->binding_memory, true) < MAX_BINDING_BYTES / 2
               ? site->binding_memory
               : NULL;
}

static void remember(DtCallSite *site, DtDigest key, DtBinding *binding)
{
    KnownModel *known = hash_search(site->bindings, &key, HASH_ENTER, NULL);

    known->binding = binding;
}

static void forget_if_evicted(DtCallSite *site)
{
    if (site->generation != dt_model_cache_generation) {
        drop_bindings(site);
        site->model = NULL;
        site->generation = dt_model_cache_generation;
    }
}

static DtBinding *bind_new_model(DtCallSite *site, const DtCachedModel *cached, DtDigest key)
{
    /* Loading this model may have evicted others. */
    forget_if_evicted(site);
    if (MemoryContextMemAllocated(site->binding_memory, true) > MAX_BINDING_BYTES)
        drop_bindings(site);

    MemoryContext caller = MemoryContextSwitchTo(site->binding_memory);
    DtBinding *binding = dt_bind(cached, &site->shape, site->with_targets);

    MemoryContextSwitchTo(caller);
    if (site->row.binding != NULL && site->bindings == NULL) {
        HASHCTL control = {.keysize = sizeof(DtDigest),
                           .entrysize = sizeof(KnownModel),
                           .hcxt = site->binding_memory};

        site->bindings =
            hash_create("dtree binding index", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
        remember(site, site->model_key, site->row.binding);
    }
    if (site->bindings != NULL)
        remember(site, key, binding);
    return binding;
}

static pg_noinline void change_model(DtCallSite *site, Datum model)
{
    DtDigest key = dt_model_key(model);

    forget_if_evicted(site);

    bool same_model = site->model != NULL && memcmp(&key, &site->model_key, sizeof(key)) == 0;

    if (same_model && site->row.binding != NULL)
        return;

    const KnownModel *known =
        site->bindings != NULL ? hash_search(site->bindings, &key, HASH_FIND, NULL) : NULL;

    if (known != NULL)
        site->row.binding = known->binding;
    else
        site->row.binding =
            bind_new_model(site, same_model ? site->model : dt_cached_model(model), key);
    site->model = site->row.binding->cached;
    site->model_key = key;
}

void dt_call_site_bind(DtCallSite *site, Datum model)
{
    if (site->row.binding == NULL || site->generation != dt_model_cache_generation ||
        !dt_model_has_key(model, &site->model_key))
        change_model(site, model);
}
