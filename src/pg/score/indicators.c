/* The aggregate dtree_indicators. */
#include "postgres.h"

#include "common/pg_prng.h"

#include "engine/model/indval.h"
#include "pg/json_builder.h"
#include "pg/memory.h"
#include "pg/options.h"
#include "pg/pg_host.h"
#include "pg/score/row.h"

#define DEFAULT_PERMUTATIONS 999
#define MAX_PERMUTATIONS 1000000

typedef struct IndicatorState {
    DtDigest model;
    const char **target_names;
    int32 permutations;
    int64 seed;
    Jsonb *options; /* the first row's, or NULL */

    DtArena *arena; /* holds the community */
    DtCommunity community;
    size_t site_capacity;
    size_t presence_capacity;
} IndicatorState;

static void fail(const DtHost *host, DtErrorKind kind, const char *message, const char *hint)
{
    if (kind == DT_ERROR_MEMORY_BUDGET)
        ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
                errmsg("dtree_indicators needs more memory than dtree.max_memory allows"),
                errdetail("It holds every target above 0 of every row."),
                errhint("Raise dtree.max_memory, or use a sample of the rows. With GROUP BY, "
                        "SET enable_hashagg = off holds one group at a time."));
    dt_pg_host.fail(&dt_pg_host, kind, message, hint);
}

/* Counts against dtree.max_memory as training does, but with an error of its own. */
static DtArena *new_arena(void)
{
    static DtHost reporter;
    DtArena *arena = dt_training_arena(CurrentMemoryContext);

    reporter = dt_pg_host;
    reporter.fail = fail;
    arena->parent = &reporter;
    return arena;
}

static IndicatorState *new_state(const DtRow *row, Jsonb *options)
{
    static const char *const keys[] = {"permutations", "seed", NULL};
    const DtModel *model = dt_row_model(row);
    IndicatorState *state = palloc0(sizeof(IndicatorState));

    if (model->summary.task != DT_REGRESSION)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("dtree_indicators cannot be used with a classification model"),
                errhint("Use dtree_evaluate, or train on numeric targets."));
    dt_options_check_keys(options, keys);
    state->permutations = (int32)dt_option_integer(options, "permutations", 0, MAX_PERMUTATIONS,
                                                   DEFAULT_PERMUTATIONS);
    state->seed = dt_option_integer(options, "seed", PG_INT64_MIN, PG_INT64_MAX, 0);
    if (options != NULL)
        state->options = DatumGetJsonbPCopy(JsonbPGetDatum(options));

    state->arena = new_arena();
    state->model = row->binding->cached->digest;
    state->community.target_count = (int32)model->target_count;
    state->target_names = palloc(model->target_count * sizeof(char *));
    for (uint32 i = 0; i < model->target_count; i++)
        state->target_names[i] = pstrdup(dt_target_name(model, i));
    return state;
}

static void check_same_arguments(const IndicatorState *state, const DtRow *row, Jsonb *options)
{
    bool same_options = options == NULL || state->options == NULL
                            ? options == state->options
                            : compareJsonbContainers(&options->root, &state->options->root) == 0;

    if (!same_options ||
        memcmp(&state->model, &row->binding->cached->digest, sizeof(DtDigest)) != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the %s of dtree_indicators must be the same for all rows of a group",
                       same_options ? "model" : "options"));
}

static void add_site(IndicatorState *state, int32 node, const double *amounts)
{
    const DtHost *host = &state->arena->host;
    DtCommunity *community = &state->community;
    DtSite site = {.first = community->presence_count, .node = node};

    community->presences =
        dt_reserve(host, community->presences, &state->presence_capacity,
                   community->presence_count + community->target_count, sizeof(DtPresence));
    for (int32 target = 0; target < community->target_count; target++) {
        if (amounts[target] < 0)
            ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                    errmsg("target \"%s\" has the negative value %g",
                           dt_to_server(state->target_names[target]), amounts[target]),
                    errdetail("Indicator values are defined for amounts, such as abundances."));
        if (amounts[target] > 0)
            community->presences[site.first + site.count++] = (DtPresence){amounts[target], target};
    }
    community->presence_count += site.count;
    community->sites = dt_reserve(host, community->sites, &state->site_capacity,
                                  community->site_count + 1, sizeof(DtSite));
    community->sites[community->site_count++] = site;
}

static IndicatorState *add_row(IndicatorState *state, MemoryContext memory, const DtRow *row,
                               Jsonb *options)
{
    if (state == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(memory);

        state = new_state(row, options);
        MemoryContextSwitchTo(caller);
    }
    check_same_arguments(state, row, options);

    double *amounts = palloc(state->community.target_count * sizeof(double));

    if (dt_row_targets(row, amounts))
        add_site(state, dt_row_node_number(row, dt_row_leaf(row)), amounts);
    return state;
}

/* (state, model, data [, options]) */
PG_FUNCTION_INFO_V1(dtree_indicators_transition);
Datum dtree_indicators_transition(PG_FUNCTION_ARGS)
{
    MemoryContext memory = dt_aggregate_memory(fcinfo);
    IndicatorState *state = PG_ARGISNULL(0) ? NULL : (IndicatorState *)PG_GETARG_POINTER(0);
    Jsonb *options = PG_NARGS() > 3 && !PG_ARGISNULL(3) ? PG_GETARG_JSONB_P(3) : NULL;

    if (!PG_ARGISNULL(1) && !PG_ARGISNULL(2))
        state = add_row(state, memory, dt_labelled_row_argument(fcinfo, false), options);
    fcinfo->isnull = state == NULL;
    PG_RETURN_POINTER(state);
}

static uint64_t draw(void *generator, uint64_t most)
{
    return pg_prng_uint64_range(generator, 0, most);
}

PG_FUNCTION_INFO_V1(dtree_indicators_final);
Datum dtree_indicators_final(PG_FUNCTION_ARGS)
{
    IndicatorState *state = (IndicatorState *)PG_GETARG_POINTER(0);
    pg_prng_state generator;
    DtJson json = {0};

    if (state->community.site_count == 0)
        PG_RETURN_NULL();
    pg_prng_seed(&generator, state->seed);

    DtPermutationTest test = {state->permutations, &generator, draw, qsort_interruptible};
    DtArena *scratch = new_arena();
    const DtIndicator *indicators = dt_indicators(&scratch->host, &state->community, &test);

    dt_json_begin_array(&json, NULL);
    for (int32 target = 0; target < state->community.target_count; target++) {
        dt_json_begin_object(&json, NULL);
        dt_json_add_text(&json, "target", state->target_names[target]);
        if (indicators[target].node > 0)
            dt_json_add_integer(&json, "node", indicators[target].node);
        else
            dt_json_add_text(&json, "node", NULL);
        dt_json_add_figure(&json, "indval", indicators[target].value);
        dt_json_add_figure(&json, "p_value", indicators[target].p_value);
        dt_json_end_object(&json);
    }
    dt_json_end_array(&json);
    dt_arena_reset(scratch);
    PG_RETURN_JSONB_P(dt_json_finish(&json));
}
