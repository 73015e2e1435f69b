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

typedef struct Survey {
    DtDigest model;
    const char **target_names;
    int32 permutations;
    int64 seed;
    Jsonb *options; /* the first row's, or NULL */

    DtArena *arena; /* holds the community */
    DtCommunity community;
    size_t site_capacity;
    size_t presence_capacity;
} Survey;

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

static Survey *new_survey(const DtRow *row, Jsonb *options)
{
    static const char *const keys[] = {"permutations", "seed", NULL};
    const DtModel *model = dt_row_model(row);
    Survey *survey = palloc0(sizeof(Survey));

    if (model->summary.task != DT_REGRESSION)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("dtree_indicators cannot be used with a classification model"),
                errhint("Use dtree_evaluate, or train on numeric targets."));
    dt_options_check_keys(options, keys);
    survey->permutations = (int32)dt_option_integer(options, "permutations", 0, MAX_PERMUTATIONS,
                                                    DEFAULT_PERMUTATIONS);
    survey->seed = dt_option_integer(options, "seed", PG_INT64_MIN, PG_INT64_MAX, 0);
    if (options != NULL)
        survey->options = DatumGetJsonbPCopy(JsonbPGetDatum(options));

    survey->arena = new_arena();
    survey->model = row->binding->cached->digest;
    survey->community.target_count = (int32)model->target_count;
    survey->target_names = palloc(model->target_count * sizeof(char *));
    for (uint32 i = 0; i < model->target_count; i++)
        survey->target_names[i] = pstrdup(dt_target_name(model, i));
    return survey;
}

static void check_same_arguments(const Survey *survey, const DtRow *row, Jsonb *options)
{
    bool same_options = options == NULL || survey->options == NULL
                            ? options == survey->options
                            : compareJsonbContainers(&options->root, &survey->options->root) == 0;

    if (!same_options ||
        memcmp(&survey->model, &row->binding->cached->digest, sizeof(DtDigest)) != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the %s of dtree_indicators must be the same for all rows of a group",
                       same_options ? "model" : "options"));
}

static void add_site(Survey *survey, int32 node, const double *amounts)
{
    const DtHost *host = &survey->arena->host;
    DtCommunity *community = &survey->community;
    DtSite site = {.first = community->presence_count, .node = node};

    community->presences =
        dt_reserve(host, community->presences, &survey->presence_capacity,
                   community->presence_count + community->target_count, sizeof(DtPresence));
    for (int32 target = 0; target < community->target_count; target++) {
        if (amounts[target] < 0)
            ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                    errmsg("target \"%s\" has the negative value %g",
                           dt_to_server(survey->target_names[target]), amounts[target]),
                    errdetail("Indicator values are defined for amounts, such as abundances."));
        if (amounts[target] > 0)
            community->presences[site.first + site.count++] = (DtPresence){amounts[target], target};
    }
    community->presence_count += site.count;
    community->sites = dt_reserve(host, community->sites, &survey->site_capacity,
                                  community->site_count + 1, sizeof(DtSite));
    community->sites[community->site_count++] = site;
}

static Survey *add_row(Survey *survey, MemoryContext memory, const DtRow *row, Jsonb *options)
{
    if (survey == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(memory);

        survey = new_survey(row, options);
        MemoryContextSwitchTo(caller);
    }
    check_same_arguments(survey, row, options);

    double *amounts = palloc(survey->community.target_count * sizeof(double));

    if (dt_row_targets(row, amounts))
        add_site(survey, dt_row_node_number(row, dt_row_leaf(row)), amounts);
    return survey;
}

/* (state, model, data [, options]) */
PG_FUNCTION_INFO_V1(dtree_indicators_transition);
Datum dtree_indicators_transition(PG_FUNCTION_ARGS)
{
    MemoryContext memory = dt_aggregate_memory(fcinfo);
    Survey *survey = PG_ARGISNULL(0) ? NULL : (Survey *)PG_GETARG_POINTER(0);
    Jsonb *options = PG_NARGS() > 3 && !PG_ARGISNULL(3) ? PG_GETARG_JSONB_P(3) : NULL;

    if (!PG_ARGISNULL(1) && !PG_ARGISNULL(2))
        survey = add_row(survey, memory, dt_labelled_row_argument(fcinfo, false), options);
    fcinfo->isnull = survey == NULL;
    PG_RETURN_POINTER(survey);
}

static uint64_t draw(void *generator, uint64_t most)
{
    return pg_prng_uint64_range(generator, 0, most);
}

PG_FUNCTION_INFO_V1(dtree_indicators_final);
Datum dtree_indicators_final(PG_FUNCTION_ARGS)
{
    Survey *survey = (Survey *)PG_GETARG_POINTER(0);
    pg_prng_state generator;
    DtJson json = {0};

    if (survey->community.site_count == 0)
        PG_RETURN_NULL();
    pg_prng_seed(&generator, survey->seed);

    DtPermutationTest test = {survey->permutations, &generator, draw, qsort_interruptible};
    DtArena *scratch = new_arena();
    const DtIndicator *indicators = dt_indicators(&scratch->host, &survey->community, &test);

    dt_json_begin_array(&json, NULL);
    for (int32 target = 0; target < survey->community.target_count; target++) {
        dt_json_begin_object(&json, NULL);
        dt_json_add_text(&json, "target", survey->target_names[target]);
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
