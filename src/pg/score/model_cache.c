#include "postgres.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "engine/support/limits.h"
#include "pg/options.h"
#include "pg/pg_host.h"
#include "pg/score/model_cache.h"

/* A query may compare two of the largest models. An idle backend keeps much less. */
#define MAX_BYTES_IN_TRANSACTION (3 * DT_MAX_MODEL_BYTES)
#define MAX_BYTES_WHEN_IDLE ((size_t)32 * 1024 * 1024)

/* Evicting less than this is not worth giving memory back: the next models will reuse it. */
#define MANY_MODELS 1000
#define MANY_BYTES ((size_t)4 * 1024 * 1024)

uint64 dt_model_cache_generation;

static MemoryContext cache_memory;
static HTAB *models;
static dlist_head newest_first = DLIST_STATIC_INIT(newest_first);
static size_t cached_bytes;

/* The newest stays, whatever its size. */
static void shrink_to(size_t bytes)
{
    while (cached_bytes > bytes && hash_get_num_entries(models) > 1) {
        DtCachedModel *oldest = dlist_tail_element(DtCachedModel, by_age, &newest_first);

        DT_ASSERT(oldest->bytes <= cached_bytes);
        dt_model_cache_generation++;
        cached_bytes -= oldest->bytes;
        dlist_delete(&oldest->by_age);
        MemoryContextDelete(oldest->memory);
        hash_search(models, &oldest->digest, HASH_REMOVE, NULL);
    }
}

static void destroy_cache(void)
{
    dt_model_cache_generation++;
    MemoryContextDelete(cache_memory);
    cache_memory = NULL;
    models = NULL;
    dlist_init(&newest_first);
    cached_bytes = 0;
}

/* By itself, glibc gives back only what is free at the very end of its heap. */
static void return_free_memory_to_system(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static void shrink_for_idling(void)
{
    size_t bytes_before = cached_bytes;
    int64 models_before = hash_get_num_entries(models);

    shrink_to(MAX_BYTES_WHEN_IDLE);

    /*
     * A hash table never shrinks, and small models that lie among the freed ones keep whole pages
     * resident. Starting afresh cures both.
     */
    if (models_before - hash_get_num_entries(models) >= MANY_MODELS)
        destroy_cache();
    if (bytes_before - cached_bytes >= MANY_BYTES)
        return_free_memory_to_system();
}

static void end_transaction(XactEvent event, void *argument)
{
    if (models != NULL &&
        (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE))
        shrink_for_idling();
}

static void create_cache(void)
{
    static bool registered;

    if (!registered)
        RegisterXactCallback(end_transaction, NULL);
    registered = true;
    cache_memory = AllocSetContextCreate(TopMemoryContext, "dtree models", ALLOCSET_SMALL_SIZES);

    HASHCTL control = {
        .keysize = sizeof(DtDigest), .entrysize = sizeof(DtCachedModel), .hcxt = cache_memory};

    models = hash_create("dtree model index", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

/* Its memory belongs to the current context, so that an error frees it. */
static DtCachedModel load(Datum datum, DtDigest digest)
{
    struct varlena *plain = PG_DETOAST_DATUM(datum);
    const DtModel *model = dt_model_from_datum(PointerGetDatum(plain));
    JsonbValue *unlabelled = dt_option_find(dt_model_options(model), "unlabelled");
    DtCachedModel loaded = {.digest = digest};

    loaded.memory =
        AllocSetContextCreate(CurrentMemoryContext, "dtree model", ALLOCSET_SMALL_SIZES);

    MemoryContext caller = MemoryContextSwitchTo(loaded.memory);

    loaded.scorer = dt_scorer_new(&dt_pg_host, model);
    loaded.unlabelled = unlabelled != NULL ? dt_json_text(unlabelled) : DT_UNLABELLED;
    loaded.labels = palloc(model->class_count * sizeof(text *));
    for (uint32 i = 0; i < model->class_count; i++)
        loaded.labels[i] = cstring_to_text(dt_to_server(dt_class_text(model, i)));
    loaded.bytes = sizeof(DtCachedModel) + MemoryContextMemAllocated(loaded.memory, false);
    MemoryContextSwitchTo(caller);

    if (PointerGetDatum(plain) != datum)
        pfree(plain);
    return loaded;
}

const DtCachedModel *dt_cached_model(Datum model)
{
    DtDigest digest = dt_model_digest(model);

    if (models == NULL)
        create_cache();

    DtCachedModel *cached = hash_search(models, &digest, HASH_FIND, NULL);

    if (cached != NULL) {
        dlist_move_head(&newest_first, &cached->by_age);
        return cached;
    }

    DtCachedModel loaded = load(model, digest);

    cached = hash_search(models, &digest, HASH_ENTER, NULL);
    *cached = loaded;
    MemoryContextSetParent(cached->memory, cache_memory);
    dlist_push_head(&newest_first, &cached->by_age);
    cached_bytes += cached->bytes;
    shrink_to(MAX_BYTES_IN_TRANSACTION);
    return cached;
}
