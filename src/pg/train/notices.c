#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "lib/ilist.h"
#include "utils/hsearch.h"

#include "pg/pg_host.h"
#include "pg/train/notices.h"

/* The notices that a statement has given. The memory context of its calls identifies it. */
struct DtNotices {
    dlist_node node;
    MemoryContext query;
    TimestampTz statement; /* PL/pgSQL keeps a context for its expressions across statements */
    HTAB *told;            /* hashes of topic and subject */
    MemoryContextCallback callback;
};

static dlist_head running = DLIST_STATIC_INIT(running);

static void forget_query(void *notices)
{
    dlist_delete(&((DtNotices *)notices)->node);
}

DtNotices *dt_notices_for(FunctionCallInfo fcinfo)
{
    MemoryContext query = fcinfo->flinfo->fn_mcxt;
    dlist_iter each;

    dlist_foreach(each, &running)
    {
        DtNotices *notices = dlist_container(DtNotices, node, each.cur);

        if (notices->query == query && notices->statement == GetCurrentStatementStartTimestamp())
            return notices;
    }

    DtNotices *notices = MemoryContextAllocZero(query, sizeof(DtNotices));

    notices->query = query;
    notices->statement = GetCurrentStatementStartTimestamp();
    notices->callback = (MemoryContextCallback){.func = forget_query, .arg = notices};
    MemoryContextRegisterResetCallback(query, &notices->callback);
    dlist_push_head(&running, &notices->node);
    return notices;
}

bool dt_is_first_mention(DtNotices *notices, DtTopic topic, const char *subject)
{
    uint64 key = hash_bytes_extended((const unsigned char *)subject, (int)strlen(subject), topic);
    bool was_told;

    if (notices->told == NULL) {
        HASHCTL table = {.keysize = sizeof(key), .entrysize = sizeof(key), .hcxt = notices->query};

        notices->told =
            hash_create("dtree notices", 8, &table, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    }
    (void)hash_search(notices->told, &key, HASH_ENTER, &was_told);
    return !was_told;
}

bool dt_mention(DtNotices *notices, DtTopic topic, const char *name, StringInfo list)
{
    if (!dt_is_first_mention(notices, topic, name))
        return false;
    if (list->data == NULL)
        initStringInfo(list);
    appendStringInfo(list, "%s\"%s\"", list->len > 0 ? ", " : "", dt_to_server(name));
    return true;
}
