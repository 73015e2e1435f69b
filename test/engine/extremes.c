/* The engine against the oracle, on shapes that random tables seldom or never have. */
#include <math.h>

#include "engine/support/limits.h"
#include "oracle/compare.h"
#include "support/check.h"
#include "support/generate.h"
#include "support/random.h"
#include "support/training.h"
#include "tests.h"

static Table noise_table(int rows, int features, int classes)
{
    Table table = table_new(rows, features, 1, classes);

    for (int cell = 0; cell < rows * features; cell++)
        table.values[cell] = cell % features % 2 ? random_between(0, 20) : random_normal();
    for (int row = 0; row < rows; row++)
        table.targets[row] = classes > 0 ? row % classes : random_normal();
    return table;
}

/* Where classes alternate, each split takes off one row. */
void test_deep_trees(void)
{
    Table table = noise_table(random_between(1100, 1600), 1, 2);
    DtOptions options = plain_options();

    for (int row = 0; row < table.rows; row++)
        table.values[row] = row;
    EXPECT(train(&table, &options).stopped_at_max_depth, "the tree does not reach the limit");
    add_random_validation(&table, &options, 3);
    expect_oracle_agrees(&table, &options);
}

void test_huge_trees(void)
{
    Table table = noise_table(random_between(3500, 5000), 2, 0);
    DtOptions options = plain_options();

    options.folds = 2;
    options.pruning = (DtPruning){DT_PRUNE_LEAVES, .leaves = random_between(1, 700)};
    EXPECT(train(&table, &options).model.summary.truncated, "the whole sequence is kept");
    expect_oracle_agrees(&table, &options);
}

static void check_shallow_tree(Table table)
{
    DtOptions options = random_growing_options(&table);

    options.max_depth = random_between(2, 5);
    add_random_validation(&table, &options, 2);
    expect_oracle_agrees(&table, &options);
}

void test_many_classes(void)
{
    check_shallow_tree(noise_table(random_between(200, 2000), 3, random_between(60, 160)));
}

void test_many_features(void)
{
    int classes = random_chance(0.5) ? 0 : random_between(2, 3);

    check_shallow_tree(noise_table(random_between(20, 600), random_between(60, 300), classes));
}

/* Targets and weights that are all tiny, or all huge. */
void test_extreme_scales(void)
{
    Table table = random_table(2, 600);
    double target_scale = random_chance(0.5) ? 0x1p-220 : 0x1p290;
    double weight_scale = random_chance(0.5) ? 0x1p-80 : 0x1p80;

    for (int cell = 0; cell < table.rows * table.target_count && table.class_count == 0; cell++)
        table.targets[cell] *= target_scale;
    for (int row = 0; row < table.rows && table.weights != NULL; row++)
        table.weights[row] *= weight_scale;
    check_shallow_tree(table);
}

/* One row must not take the digits that the others' weights need. */
void test_one_heavy_row(void)
{
    Table table = noise_table(random_between(10000, 20000), 3, random_chance(0.5) ? 0 : 3);
    DtOptions options = plain_options();

    table.weights = SCRATCH(double, table.rows);
    for (int row = 0; row < table.rows; row++)
        table.weights[row] = row == 0 ? 1e7 : 0.5 + random_uniform();
    options.max_depth = 2;
    expect_oracle_agrees(&table, &options);
}

/* However light a class is beside the other, its weight is known, and so is the impurity. */
void test_light_class(void)
{
    Table table = noise_table(2 * random_between(10, 3000), 2, 2);
    DtOptions options = plain_options();
    double class_weights[] = {1, pow(DT_MIN_WEIGHT, random_uniform())};
    double light_weight = class_weights[1] * table.rows / 2;

    options.class_weights = class_weights;
    options.max_depth = 3;
    options.folds = 3;

    DtModel model = train(&table, &options).model;

    expect_close("the class's weight", model.shares[1].weight, light_weight, 1e-12, 0);
    expect_close("impurity", model.nodes[0].impurity, 2 * light_weight / (1 + class_weights[1]),
                 1e-12, 0);
}
