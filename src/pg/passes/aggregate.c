/*
 * The aggregate dtree_pass. Citus pushes an aggregate down only if its state has an ordinary type,
 * so the state is a bytea: an expanded one while rows are added, which flattens to a packed reply.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pg/memory.h"
#include "pg/passes/pass_functions.h"
#include "pg/passes/column_stats.h"
#include "pg/pg_host.h"

/* Either reads rows or merges replies. */
typedef struct PassState {
    ExpandedObjectHeader header;
    DtCallReader *call;
    const DtHost *host;
    DtPassReply reply; /* the merged one, or a census's while it is flattened */
} PassState;

static const DtPassReply *reply_of(const PassState *state)
{
    DtPass *pass = state->call != NULL ? state->call->reader->pass : NULL;

    return pass != NULL ? dt_pass_reply(pass) : &state->reply;
}

static Size measure_state(ExpandedObjectHeader *object)
{
    PassState *state = (PassState *)object;

    if (state->call != NULL && state->call->reader->recipe.is_census) {
        dt_reply_destroy(state->host, &state->reply);
        state->reply = dt_census_reply(state->call->reader);
    }
    return VARHDRSZ + dt_reply_pack(reply_of(state), NULL);
}

static void flatten_state(ExpandedObjectHeader *object, void *flat, Size size)
{
    SET_VARSIZE(flat, size);
    (void)dt_reply_pack(reply_of((PassState *)object), VARDATA(flat));
}

/* Not const, for the same reason as in call.c. */
static ExpandedObjectMethods state_methods = {measure_state, flatten_state};

/* A user's own aggregate may lend the state to any function, read-only, and then go on with it. */
static PassState *state_of(FunctionCallInfo fcinfo, bool reads_rows)
{
    PassState *state = dt_expanded_object(fcinfo->args[0], &state_methods);

    if (state != NULL && VARATT_IS_EXTERNAL_EXPANDED_RW(PG_GETARG_POINTER(0)) &&
        (state->call != NULL) == reads_rows)
        return state;
    if (!PG_ARGISNULL(0))
        dt_refuse_pass_message(&dt_pg_host);

    MemoryContext context =
        AllocSetContextCreate(dt_aggregate_memory(fcinfo), "dtree pass", ALLOCSET_SMALL_SIZES);

    state = MemoryContextAllocZero(context, sizeof(PassState));
    EOH_init_header(&state->header, &state_methods, context);
    if (reads_rows)
        state->call = dt_call_reader_start(context, fcinfo->args[1]);
    state->host = reads_rows ? state->call->reader->host : &dt_training_arena(context)->host;
    return state;
}

PG_FUNCTION_INFO_V1(dtree_pass_add);
Datum dtree_pass_add(PG_FUNCTION_ARGS)
{
    PassState *state = state_of(fcinfo, true);

    if (dt_call_reader_read(state->call, fcinfo->args[1]))
        dt_add_row_to_pass(state->call->reader, state->call->place);
    return EOHPGetRWDatum(&state->header);
}

PG_FUNCTION_INFO_V1(dtree_pass_merge);
Datum dtree_pass_merge(PG_FUNCTION_ARGS)
{
    if (PG_ARGISNULL(1)) {
        fcinfo->isnull = PG_ARGISNULL(0);
        return PG_GETARG_DATUM(0);
    }

    PassState *state = state_of(fcinfo, false);

    dt_reply_merge(state->host, &state->reply, dt_bytes_of(PG_GETARG_BYTEA_PP(1)));
    return EOHPGetRWDatum(&state->header);
}
