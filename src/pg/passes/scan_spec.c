#include "postgres.h"

#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "engine/passes/protocol/reply.h"
#include "engine/support/limits.h"
#include "pg/json_builder.h"
#include "pg/module.h"
#include "pg/passes/scan_spec.h"
#include "pg/pg_host.h"

/* All parts of a census must fit this process's memory, whatever the setting is on other nodes. */
#define KILOBYTES_PER_VALUE 8
#define MOST_VALUES 32768

void dt_send_texts(StringInfo message, const char *const *texts, int count)
{
    pq_sendint32(message, count);
    for (int i = 0; i < count; i++)
        pq_sendbytes(message, texts[i], (int)strlen(texts[i]) + 1);
}

static int receive_count(StringInfo message, int most)
{
    uint32 count = pq_getmsgint(message, sizeof(count));

    if (count > (uint32)most)
        dt_refuse_pass_message(&dt_pg_host);
    return (int)count;
}

DtNames dt_receive_texts(StringInfo message)
{
    int count = receive_count(message, Min(message->len, DT_MAX_LEVELS + 1));
    const char **texts = palloc(count * sizeof(char *));

    for (int i = 0; i < count; i++)
        texts[i] = pq_getmsgrawstring(message);
    return (DtNames){texts, count};
}

static void list_features(DtJson *json, const char *key, const DtRecipe *recipe,
                          bool only_categorical)
{
    bool is_begun = false;

    for (int i = 0; i < recipe->column_count; i++) {
        const DtPlanColumn *column = recipe->columns[i];

        if (column->role != DT_ROLE_FEATURE || (only_categorical && !column->is_listed_categorical))
            continue;
        if (!is_begun)
            dt_json_begin_array(json, key);
        dt_json_add_text(json, NULL, column->name);
        is_begun = true;
    }
    if (is_begun)
        dt_json_end_array(json);
}

/* The user's options, less those that may name columns which are not passed. */
static const char *options_for(const DtPlan *plan, const DtRecipe *recipe, bool lists_features)
{
    static const char *const replaced[] = {"features", "exclude", "categorical"};
    DtJson json = {0};

    dt_json_begin_object(&json, NULL);
    if (plan->request.json != NULL) {
        Datum kept = JsonbPGetDatum(plan->request.json);

        for (size_t i = 0; i < lengthof(replaced); i++)
            kept = DirectFunctionCall2(jsonb_delete, kept, CStringGetTextDatum(replaced[i]));
        dt_json_add_members(&json, DatumGetJsonbP(kept));
    }
    if (lists_features)
        list_features(&json, "features", recipe, false);
    list_features(&json, "categorical", recipe, true);
    dt_json_end_object(&json);
    return dt_to_utf8(JsonbToCString(NULL, &dt_json_finish(&json)->root, 0));
}

static void send_names(StringInfo message, const DtPlanColumn *const *columns, int count)
{
    const char **names = palloc(count * sizeof(char *));

    for (int i = 0; i < count; i++)
        names[i] = columns[i]->name;
    dt_send_texts(message, names, count);
}

static DtRecipe start_recipe(StringInfo message, const DtPlan *plan, const bool *wanted)
{
    DtRecipe recipe = {.columns = palloc(plan->column_count * sizeof(DtPlanColumn *))};

    for (int i = 0; i < plan->column_count; i++) {
        const DtPlanColumn *column = &plan->columns[i];

        if (dt_plan_reads(plan, column) &&
            (column->role != DT_ROLE_FEATURE || wanted == NULL || wanted[i]))
            recipe.columns[recipe.column_count++] = column;
    }

    const char *options =
        options_for(plan, &recipe, wanted != NULL || plan->input == DT_INPUT_LISTED);

    pq_begintypsend(message);
    send_names(message, recipe.columns, recipe.column_count);
    send_names(message, (const DtPlanColumn *const *)plan->targets, plan->target_count);
    pq_sendbyte(message, plan->task == DT_REGRESSION);
    pq_sendbytes(message, options, (int)strlen(options) + 1);
    for (int i = 0; i < recipe.column_count; i++)
        pq_sendbyte(message, recipe.columns[i]->is_unique);
    pq_sendint32(message, Min(dt_max_memory_kb / KILOBYTES_PER_VALUE, MOST_VALUES));
    return recipe;
}

DtRecipe dt_recipe_for_census(const DtPlan *plan, const bool *wanted)
{
    StringInfoData message;
    DtRecipe recipe = start_recipe(&message, plan, wanted);

    recipe.bytes = pq_endtypsend(&message);
    return recipe;
}

/* A schema's feature points to its column's name, and lists the features in the plan's order. */
static const DtPlanColumn **columns_of_features(const DtPlan *plan, const DtSchema *schema)
{
    const DtPlanColumn **columns = palloc(schema->feature_count * sizeof(DtPlanColumn *));
    DtPlanColumn *const *column = plan->features;

    for (uint32 f = 0; f < schema->feature_count; f++) {
        while ((*column)->name != schema->features[f].column)
            column++;
        columns[f] = *column;
    }
    return columns;
}

DtRecipe dt_recipe_for_passes(const DtSchema *schema, const DtOutcomeReader *outcome)
{
    const DtPlan *plan = outcome->plan;
    const DtPlanColumn **columns = columns_of_features(plan, schema);
    bool *wanted = palloc0(plan->column_count * sizeof(bool));
    int *places = palloc(plan->column_count * sizeof(int));
    StringInfoData message;

    for (uint32 f = 0; f < schema->feature_count; f++)
        wanted[columns[f]->index] = true;

    DtRecipe recipe = start_recipe(&message, plan, wanted);

    for (int i = 0; i < recipe.column_count; i++)
        places[recipe.columns[i]->index] = i;
    pq_sendint32(&message, schema->feature_count);
    for (uint32 f = 0; f < schema->feature_count; f++) {
        const DtColumn *feature = &schema->features[f];

        pq_sendint32(&message, places[columns[f]->index]);
        pq_sendint32(&message, Max(feature->element - 1, 0));
        dt_send_texts(&message, feature->levels, (int)feature->level_count);
        CHECK_FOR_INTERRUPTS();
    }
    pq_sendint32(&message, schema->target_count);
    dt_send_texts(&message, schema->targets[0].levels, (int)schema->targets[0].level_count);
    dt_send_texts(&message, outcome->folds.dictionary.texts, (int)outcome->folds.dictionary.count);
    recipe.bytes = pq_endtypsend(&message);
    return recipe;
}

static const DtPlan *receive_plan(StringInfo message, const Oid *types, int column_count)
{
    DtNames names = dt_receive_texts(message);
    DtPlanArguments arguments = {.targets = dt_receive_texts(message)};

    arguments.is_target_list = pq_getmsgbyte(message) != 0;
    arguments.options = DatumGetJsonbP(
        DirectFunctionCall1(jsonb_in, CStringGetDatum(dt_to_server(pq_getmsgrawstring(message)))));
    if (names.count != column_count || arguments.targets.count == 0 ||
        arguments.targets.count > column_count)
        dt_refuse_pass_message(&dt_pg_host);

    TupleDesc row = CreateTemplateTupleDesc(column_count);
    bool *is_unique = palloc(column_count * sizeof(bool));

    for (int i = 0; i < column_count; i++) {
        TupleDescInitEntry(row, (AttrNumber)(i + 1), dt_to_server(names.names[i]), types[i], -1, 0);
        is_unique[i] = pq_getmsgbyte(message) != 0;
    }
    arguments.is_unique = is_unique;
    return dt_plan_for_row(row, InvalidOid, arguments);
}

DtReadRecipe dt_recipe_read(const bytea *bytes, const Oid *types, int column_count)
{
    StringInfoData message;

    initStringInfo(&message);
    appendBinaryStringInfo(&message, VARDATA_ANY(bytes), (int)VARSIZE_ANY_EXHDR(bytes));

    DtReadRecipe recipe = {.plan = receive_plan(&message, types, column_count)};

    recipe.most_values = receive_count(&message, MOST_VALUES);
    recipe.is_census = message.cursor == message.len;
    if (recipe.is_census)
        return recipe;

    recipe.feature_count = receive_count(&message, DT_MAX_FEATURES);
    recipe.features = palloc(recipe.feature_count * sizeof(DtRecipeFeature));
    for (int f = 0; f < recipe.feature_count; f++) {
        DtRecipeFeature *feature = &recipe.features[f];

        feature->column = &recipe.plan->columns[receive_count(&message, column_count - 1)];
        feature->element = receive_count(&message, DT_MAX_FEATURES);
        feature->levels = dt_receive_texts(&message);
        if (feature->column->role != DT_ROLE_FEATURE)
            dt_refuse_pass_message(&dt_pg_host);
        CHECK_FOR_INTERRUPTS();
    }
    recipe.target_count = receive_count(&message, DT_MAX_TARGETS);
    recipe.classes = dt_receive_texts(&message);
    recipe.folds = dt_receive_texts(&message);
    pq_getmsgend(&message);
    return recipe;
}
