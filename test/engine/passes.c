/* Training in passes gives the model that training in memory does. */
#include <math.h>
#include <setjmp.h>

#include "engine/model/pack.h"
#include "support/check.h"
#include "support/generate.h"
#include "support/random.h"
#include "support/remote.h"
#include "support/training.h"
#include "tests.h"

#define PLENTY ((size_t)1 << 40)

static jmp_buf refusal;
static bool may_refuse;
static DtErrorKind refused_for;

static void refuse(const DtHost *host, DtErrorKind kind, const char *message, const char *hint)
{
    EXPECT(may_refuse, "the engine reports: %s", message);
    refused_for = kind;
    longjmp(refusal, 1);
}

static const DtHost refusing_host = {.fail = refuse, .check_cancel = never_cancel};

static DtArena *new_arena(size_t limit)
{
    DtArena *arena = SCRATCH(DtArena, 1);
    DtBudget *budget = SCRATCH(DtBudget, 1);

    budget->limit = limit;
    dt_arena_init(arena, &refusing_host, budget);
    return arena;
}

static DtTrained train_in_passes(Remote *remote, const DtOptions *options, DtAllowance allowance,
                                 size_t work_limit)
{
    DtArena *arena = new_arena(PLENTY);
    DtTrained trained =
        dt_train_in_passes(arena, new_arena(work_limit), &remote->set, options, allowance);

    dt_model_pack(&arena->host, &trained.model, 0);
    return trained;
}

/* Replies from barely large enough to roomy, and nodes that fit from never to at once. */
static DtAllowance random_allowance(const Table *table)
{
    double cell_bytes = 8.0 * (5 + table->class_count + table->target_count);
    double fewest_cells = 64;

    for (int feature = 0; feature < table->feature_count; feature++)
        fewest_cells += table->level_range[feature] + 10;
    return (DtAllowance){
        .reply_bytes = (size_t)(fewest_cells * cell_bytes * pow(300, random_uniform())),
        .node_bytes =
            (size_t)(table->rows * 1000.0 * pow(table->rows < 300 ? 1e-4 : 3e-2, random_uniform())),
        .tree_bytes = PLENTY,
    };
}

static DtOptions random_options(const Table *table)
{
    DtOptions options = random_growing_options(table);

    if (options.missing == DT_MISSING_SURROGATE)
        options.missing = DT_MISSING_MAJORITY;
    options.max_threads = random_between(1, 2);
    return options;
}

static void expect_same_split(const DtSplit *split, const DtSplit *other, double gain_noise)
{
    expect_equal("feature", split->feature, other->feature);
    expect_close("threshold", split->threshold, other->threshold, 0, 0);
    expect_close("gain", split->gain, other->gain, 1e-9, gain_noise);
    expect_equal("left levels", split->left_levels.count, other->left_levels.count);
    expect_equal("right levels", split->right_levels.count, other->right_levels.count);
    expect_equal("missing_left", split->missing_left, other->missing_left);
    expect_equal("saw_missing", split->saw_missing, other->saw_missing);
    expect_equal("tied", split->tied, other->tied);
}

static void expect_same_node(const DtModel *actual, const DtModel *expected, uint32_t index)
{
    const DtNode *node = &actual->nodes[index];
    const DtNode *other = &expected->nodes[index];

    set_context("node %u of %d rows", index, (int)other->rows);
    expect_equal("rows", node->rows, other->rows);
    expect_close("weight", node->weight, other->weight, 1e-12, 0);
    expect_close("impurity", node->impurity, other->impurity, 1e-9, 0);
    expect_close("cost", node->cost, other->cost, 1e-9, 1e-12 * other->weight);
    expect_equal("label", node->label, other->label);
    expect_equal("whether it is a leaf", node->right == 0, other->right == 0);
    expect_equal("rivals", node->rival_count, other->rival_count);
    for (uint32_t t = 0; t < actual->target_count && actual->mean_count > 0; t++)
        expect_close("mean", dt_model_means(actual, (int32_t)index)[t],
                     dt_model_means(expected, (int32_t)index)[t], 1e-12,
                     1e-11 * sqrt(other->impurity / other->weight) / expected->targets[t].scale);
    for (uint32_t i = 0; node->right > 0 && i <= node->rival_count; i++) {
        const DtSplit *split = &actual->splits[node->split + i];
        const DtSplit *other_split = &expected->splits[other->split + i];

        if (isnan(other_split->threshold) && other_split->gain < 1e-12 * other->impurity)
            allow_difference("rounding orders levels whose means are all equal");
        expect_same_split(split, other_split, 1e-9 * other->impurity);
        for (uint32_t j = 0; j < split->left_levels.count + split->right_levels.count; j++)
            expect_equal("a level", actual->split_levels[split->left_levels.start + j],
                         expected->split_levels[other_split->left_levels.start + j]);
        if (i > 0)
            allow_difference(NULL);
    }
}

static void expect_same_figures(DtValidation actual, DtValidation expected, double tolerance)
{
    expect_close("cv_error", actual.error, expected.error, tolerance, 1e-12);
    expect_close("cv_se", actual.se, expected.se, tolerance, 1e-7);
    expect_close("cv_accuracy", actual.accuracy, expected.accuracy, tolerance, 0);
}

static void expect_same_confusion(const DtModel *actual, const DtModel *expected)
{
    expect_equal("cells of confusion", actual->confusion_count, expected->confusion_count);
    for (uint32_t i = 0; i < actual->confusion_count; i++) {
        expect_equal("their rows", actual->confusion[i].rows, expected->confusion[i].rows);
        expect_equal("predicted", actual->confusion[i].predicted, expected->confusion[i].predicted);
    }
}

static void expect_alike(const Table *table, const DtTrained *in_passes, const DtTrained *in_memory)
{
    const DtModel *actual = &in_passes->model;
    const DtModel *expected = &in_memory->model;
    double tolerance = table->large_offset ? 1e-5 : 1e-9;

    for (uint32_t i = 0; i < DT_MIN(actual->node_count, expected->node_count); i++)
        expect_same_node(actual, expected, i);
    set_context("the whole model");
    expect_equal("sizes", actual->size_count, expected->size_count);
    for (uint32_t i = 0; i < actual->size_count; i++) {
        const DtSize *size = &actual->sizes[i];
        const DtSize *other = &expected->sizes[i];

        expect_equal("leaves", size->leaves, other->leaves);
        expect_close("alpha", size->alpha, other->alpha, 1e-9, 1e-12 * expected->sizes[0].cost);
        expect_same_figures(size->validation, other->validation, tolerance);
    }
    expect_equal("the size shown", actual->summary.shown_size, expected->summary.shown_size);
    expect_same_figures(actual->summary.validation, expected->summary.validation, tolerance);
    expect_same_confusion(actual, expected);
    expect_equal("truncated", actual->summary.truncated, expected->summary.truncated);
    expect_equal("in_passes", actual->summary.in_passes, true);
    expect_equal("stopped", in_passes->stopped_at_max_depth, in_memory->stopped_at_max_depth);
}

static void compare_trainings(const Table *table, const DtOptions *options)
{
    describe_case(table, options);

    DtTrained expected = train(table, options);
    DtTrained actual =
        train_in_passes(remote_table(table), options, random_allowance(table), PLENTY);

    expect_alike(table, &actual, &expected);
}

void test_passes(void)
{
    Table table = random_table(1, 20000);
    DtOptions options = random_options(&table);

    compare_trainings(&table, &options);
}

void test_passes_with_given_folds(void)
{
    Table table = random_table(12, 5000);
    DtOptions options = random_options(&table);

    add_random_validation(&table, &options, random_between(2, 6));
    options.repeats = 1;
    if (table.folds == NULL) {
        table.folds = SCRATCH(double, table.rows);
        for (int row = 0; row < table.rows; row++)
            table.folds[row] = (double)(row % options.folds);
    }
    compare_trainings(&table, &options);
}

static double *dealt_folds(const Remote *remote, uint32_t repeat)
{
    const DtRowLayout *layout = dt_pass_layout(remote->last_pass);
    double *folds = SCRATCH(double, remote->set.rows);

    for (int64_t i = 0; i < remote->set.rows; i++) {
        const double *row = remote->rows + i * remote->width;

        while (!dt_pass_holds_out(remote->last_pass,
                                  1 + repeat * layout->folds + (uint32_t)folds[i], row))
            folds[i]++;
    }
    return folds;
}

/* Each repeat must be what training in memory makes of the folds that it dealt. */
void test_passes_with_random_folds(void)
{
    Table table = random_table(200, 3000);
    DtOptions options = random_options(&table);
    Remote *remote = remote_table(&table);
    double error = 0;

    options.folds = random_between(2, 4);
    options.repeats = random_between(1, 3);
    describe_case(&table, &options);

    DtModel actual = train_in_passes(remote, &options, random_allowance(&table), PLENTY).model;

    uint32_t repeats = (uint32_t)options.repeats;

    options.repeats = 1;
    for (uint32_t repeat = 0; repeat < repeats; repeat++) {
        table.folds = dealt_folds(remote, repeat);

        DtModel expected = train(&table, &options).model;

        error += expected.summary.validation.error / repeats;
        if (repeat == 0)
            expect_same_confusion(&actual, &expected);
    }
    expect_close("cv_error", actual.summary.validation.error, error,
                 table.large_offset ? 1e-5 : 1e-9, 1e-12);
}

/* One noisy target of a few normal features, which grows a leaf for each row. */
static Table noisy_table(int rows)
{
    Table table = table_new(rows, 3, 1, 0);

    table.folds = SCRATCH(double, rows);
    for (int row = 0; row < rows; row++) {
        double *values = row_values(&table, row);

        for (int feature = 0; feature < table.feature_count; feature++)
            values[feature] = random_normal();
        table.targets[row] = values[0] * values[1] + random_normal();
        table.folds[row] = row % 3;
    }
    return table;
}

static DtOptions validated_options(void)
{
    DtOptions options = plain_options();

    options.folds = 3;
    options.max_depth = 30;
    options.pruning.rule = DT_PRUNE_MIN;
    return options;
}

void test_passes_with_trees_too_large(void)
{
    Table table = noisy_table(random_between(20000, 30000));
    DtOptions options = validated_options();
    DtAllowance allowance = {.reply_bytes = 1 << 20, .node_bytes = 2 << 20, .tree_bytes = 6 << 20};
    DtTrained expected = train(&table, &options);
    DtTrained actual = train_in_passes(remote_table(&table), &options, allowance, PLENTY);

    expect_alike(&table, &actual, &expected);

    /* Asked for more leaves than there is room for, it gives the largest subtree that is whole. */
    options.pruning = (DtPruning){DT_PRUNE_LEAVES, .leaves = table.rows};
    actual = train_in_passes(remote_table(&table), &options, allowance, PLENTY);
    expected = train(&table, &options);
    EXPECT(actual.is_cut_short && !expected.is_cut_short, "the tree was not cut short");

    const DtSize *largest = &actual.model.sizes[actual.model.summary.shown_size];
    const DtSize *same = &expected.model.sizes[actual.model.summary.shown_size];

    EXPECT(largest->leaves > 1000, "it has only %d leaves", largest->leaves);
    expect_equal("leaves", largest->leaves, same->leaves);
    expect_same_figures(largest->validation, same->validation, 1e-9);

    /* Unpruned, the same tree is refused, which also shows that it was not loaded whole above. */
    options.pruning.rule = DT_PRUNE_NONE;
    may_refuse = true;
    if (setjmp(refusal) == 0) {
        train_in_passes(remote_table(&table), &options, allowance, PLENTY);
        fail("a tree was returned that did not fit");
    }
    expect_equal("the kind of error", refused_for, DT_ERROR_PASSES);
}

void test_passes_with_nodes_too_large(void)
{
    Table table = noisy_table(random_between(20000, 30000));
    DtOptions options = plain_options();
    Remote *remote = remote_table(&table);
    DtAllowance allowance = {.reply_bytes = 1 << 20, .node_bytes = PLENTY, .tree_bytes = PLENTY};

    table.folds = NULL;
    options.max_threads = random_between(1, 3);

    DtTrained expected = train(&table, &options);
    DtTrained actual = train_in_passes(remote, &options, allowance, 2 << 20);

    expect_alike(&table, &actual, &expected);
    EXPECT(remote->fetches > 1, "no node went back to the passes");
}

#define DOUBLINGS 26

static DtPassReply (*ask_once)(DtRowSource *source, const DtHost *host, DtBytes request);

/* Answers as if each row were there 2^DOUBLINGS times. */
static DtPassReply ask_many_times(DtRowSource *source, const DtHost *host, DtBytes request)
{
    DtPassReply reply = ask_once(source, host, request);

    for (int i = 0; i < DOUBLINGS; i++) {
        char *packed = SCRATCH(char, dt_reply_pack(&reply, NULL));

        dt_reply_merge(host, &reply, (DtBytes){packed, dt_reply_pack(&reply, packed)});
    }
    return reply;
}

/* The squares of such counts do not fit in 64 bits. */
void test_passes_with_billions_of_rows(void)
{
    Table table = table_new(300, 3, 1, 3);
    DtOptions options = plain_options();
    DtAllowance allowance = {.reply_bytes = 1 << 20, .tree_bytes = PLENTY};

    for (int feature = 0; feature < table.feature_count; feature++)
        table.level_range[feature] = 4;
    for (int row = 0; row < table.rows; row++) {
        for (int feature = 0; feature < table.feature_count; feature++)
            row_values(&table, row)[feature] = random_between(0, 3);
        table.targets[row] = random_chance(0.5) ? (int)row_values(&table, row)[1] % 3 : row % 3;
    }
    options.max_depth = 1;

    Remote *remote = remote_table(&table);

    ask_once = remote->source.ask;
    remote->source.ask = ask_many_times;
    remote->set.rows <<= DOUBLINGS;

    DtModel expected = train(&table, &options).model;
    DtModel actual = train_in_passes(remote, &options, allowance, PLENTY).model;

    expect_equal("feature", actual.splits[0].feature, expected.splits[0].feature);
    expect_close("gain", ldexp(actual.splits[0].gain, -DOUBLINGS), expected.splits[0].gain, 1e-9,
                 0);
    expect_equal("rows on the left", actual.nodes[1].rows, expected.nodes[1].rows << DOUBLINGS);
}

static int changing_pass;

static void change_a_value(Remote *remote, DtBytes request)
{
    if (remote->passes == changing_pass)
        remote->rows[random_between(0, (int)remote->set.rows - 1) * remote->width + 2] += 1e-9;
}

static void note_change(void)
{
    longjmp(refusal, 1);
}

void test_passes_see_changed_rows(void)
{
    Table table = noisy_table(2000);
    DtOptions options = validated_options();
    DtAllowance allowance = {.reply_bytes = 1 << 20, .node_bytes = 1 << 19, .tree_bytes = PLENTY};
    Remote *remote = remote_table(&table);

    train_in_passes(remote, &options, allowance, PLENTY);
    changing_pass = random_chance(0.3) ? remote->passes : random_between(2, remote->passes);
    remote->passes = 0;
    remote->before_pass = change_a_value;
    remote->on_changed_rows = note_change;
    if (setjmp(refusal) == 0) {
        train_in_passes(remote, &options, allowance, PLENTY);
        EXPECT(remote->passes < changing_pass, "a change before pass %d went unseen",
               changing_pass);
    }
}

static DtBytes damaged(DtBytes bytes)
{
    char *copy = memcpy(SCRATCH(char, bytes.size), bytes.start, bytes.size);
    int reach = random_chance(0.5) ? DT_MIN((int)bytes.size, 500) : (int)bytes.size;

    for (int changes = random_between(1, 3); changes > 0; changes--)
        copy[random_between(0, reach - 1)] = (char)random_between(0, random_chance(0.5) ? 3 : 255);
    return (DtBytes){copy, random_chance(0.1) ? (size_t)random_between(0, reach) : bytes.size};
}

static void serve_request(const Remote *remote, const DtHost *host, DtBytes request)
{
    DtPass *pass = dt_pass_open(host, request);
    DtPassReply merged = {0};

    if (dt_row_width(dt_pass_layout(pass)) != remote->width)
        return;
    for (int64_t i = 0; i < remote->set.rows; i++) {
        dt_pass_add_row(pass, remote->rows + i * remote->width);
        dt_pass_wants_row(pass, remote->rows + i * remote->width);
    }

    char *packed = DT_NEW(host, char, dt_reply_pack(dt_pass_reply(pass), NULL));
    DtBytes reply = {packed, dt_reply_pack(dt_pass_reply(pass), packed)};

    if (random_chance(0.5))
        dt_reply_merge(host, &merged, reply);
    dt_reply_merge(host, &merged, damaged(reply));
}

static void serve_damaged_request(Remote *remote, DtBytes request)
{
    DtArena *arena = new_arena(64 << 20);

    may_refuse = true;
    if (setjmp(refusal) == 0)
        serve_request(remote, &arena->host, damaged(request));
    else
        EXPECT(refused_for == DT_ERROR_BAD_DATA || refused_for == DT_ERROR_MEMORY_BUDGET ||
                   refused_for == DT_ERROR_OUT_OF_MEMORY,
               "an error of kind %d", refused_for);
    may_refuse = false;
    dt_arena_reset(arena);
}

/* Damaged bytes are refused or served. The sanitizers see to it that nothing else happens. */
void test_passes_refuse_damage(void)
{
    Table table = random_table(50, 300);
    DtOptions options = random_options(&table);
    Remote *remote = remote_table(&table);

    options.folds = 2;
    remote->before_pass = serve_damaged_request;
    train_in_passes(remote, &options, random_allowance(&table), PLENTY);
}
