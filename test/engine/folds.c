/* How rows are dealt into folds. */
#include <float.h>
#include <math.h>

#include "support/check.h"
#include "support/generate.h"
#include "support/random.h"
#include "support/training.h"
#include "tests.h"

/* The rows with this class, or all for -1, fill the folds to within one row of each other. */
static void expect_even(const Table *table, const DtHeldOutPrediction *dealt, int folds, int label)
{
    int *sizes = SCRATCH(int, folds);
    int count = 0;

    for (int row = 0; row < table->rows; row++) {
        EXPECT(dealt[row].fold >= 0 && dealt[row].fold < folds, "row %d has no fold", row);
        if (label < 0 || row_class(table, row) == label) {
            sizes[dealt[row].fold]++;
            count++;
        }
    }
    for (int fold = 0; fold < folds; fold++)
        EXPECT(sizes[fold] == count / folds || sizes[fold] == (count + folds - 1) / folds,
               "fold %d of %d has %d of the %d rows of class %d", fold, folds, sizes[fold], count,
               label);
}

/* Of the neighbouring rows that share a fold in one deal, the share that do in the other. */
static double share_kept_together(const Table *table, const DtHeldOutPrediction *one,
                                  const DtHeldOutPrediction *other)
{
    int together = 0;
    int kept = 0;

    for (int row = 1; row < table->rows; row++) {
        together += one[row].fold == one[row - 1].fold;
        kept += one[row].fold == one[row - 1].fold && other[row].fold == other[row - 1].fold;
    }
    EXPECT(together > 0, "no neighbours share a fold");
    return (double)kept / together;
}

void test_folds_are_even(void)
{
    int classes = random_chance(0.3) ? 0 : random_between(2, 30);
    Table table = table_new(random_between(1000, 4000), 1, 1, classes);
    DtOptions options = plain_options();
    int folds = random_between(4, 12);

    for (int row = 0; row < table.rows; row++) {
        table.values[row] = row;
        table.targets[row] = floor(pow(random_uniform(), 4) * classes);
    }
    if (classes > 0)
        table.class_count = close_gaps(table.targets, table.rows, classes);
    options.max_depth = 1;
    options.folds = folds;
    options.repeats = 2;

    const DtHeldOutPrediction *first = train(&table, &options).predictions;
    const DtHeldOutPrediction *second = first + table.rows;

    for (int label = -1; label < table.class_count; label++) {
        expect_even(&table, first, folds, label);
        expect_even(&table, second, folds, label);
    }
    options.seed++;
    EXPECT(share_kept_together(&table, first, second) < 0.6, "the repeats are alike");
    EXPECT(share_kept_together(&table, first, train(&table, &options).predictions) < 0.6,
           "two seeds give like folds");
}

/*
 * Rows that agree by chance fall into folds as independent draws do: neither evenly, which would
 * make each fold mirror the rest, nor together.
 */
void test_twins_draw_apart(void)
{
    int cells = random_between(40, 80);
    int folds = random_between(4, 10);
    Table table = table_new(cells * random_between(30, 90), 1, 1, 2);
    DtOptions options = plain_options();

    for (int row = 0; row < table.rows; row++) {
        table.values[row] = random_between(0, cells / 2 - 1);
        table.targets[row] = random_chance(0.5);
    }
    options.folds = folds;

    const DtHeldOutPrediction *dealt = train(&table, &options).predictions;
    int *twins = SCRATCH(int, cells);
    int *in_fold = SCRATCH(int, (size_t)cells *folds);
    double chi_squared = 0;
    double freedom = 0;

    for (int row = 0; row < table.rows; row++) {
        int cell = 2 * (int)table.values[row] + row_class(&table, row);

        freedom += twins[cell]++ == 0 ? folds - 1 : 0;
        in_fold[cell * folds + dealt[row].fold]++;
    }
    for (int i = 0; i < cells * folds; i++) {
        int rows = twins[i / folds];
        double even = (double)rows / folds;

        chi_squared += rows > 0 ? pow(in_fold[i] - even, 2) / even : 0;
    }
    expect_close("chi-squared", chi_squared, freedom, 0, 4.5 * sqrt(2 * freedom));
}

/* Whether some rows or all are copied, and even among few values if the table is loaded twice. */
void test_copies_share_a_fold(void)
{
    bool has_few_values = random_chance(0.3);
    double copied_share = has_few_values ? 1 : 0.1 + random_uniform();
    Table original = table_new(random_between(300, 3000), 2, 1, random_chance(0.5) ? 2 : 0);
    int *rows = SCRATCH(int, (size_t)2 * original.rows);
    DtOptions options = plain_options();
    int count = 0;

    for (int row = 0; row < original.rows; row++) {
        for (int f = 0; f < original.feature_count; f++)
            row_values(&original, row)[f] = has_few_values ? random_between(0, 5) : random_normal();
        original.targets[row] = random_chance(0.5);
        rows[count++] = row;
        if (random_chance(copied_share))
            rows[count++] = row;
    }
    options.folds = 10;

    Table table = table_select(&original, rows, count);
    DtTrained trained = train(&table, &options);
    int *in_fold = SCRATCH(int, 6 * 6 * 2 * 10);

    EXPECT(trained.has_copies, "no copies were found");
    for (int i = 0; i < count && has_few_values; i++) {
        int cell =
            (int)(row_values(&table, i)[0] * 12 + row_values(&table, i)[1] * 2 + table.targets[i]);

        in_fold[cell * 10 + trained.predictions[i].fold]++;
    }
    for (int i = 0; i < 6 * 6 * 2 * 10; i++)
        EXPECT(in_fold[i] % 2 == 0, "a fold has a row without its copy");
    for (int i = 1; i < count && !has_few_values; i++)
        EXPECT(rows[i] != rows[i - 1] ||
                   trained.predictions[i].fold == trained.predictions[i - 1].fold,
               "row %d and its copy are in different folds", rows[i]);

    /* Leave-one-out means what it says. */
    options.folds = count;
    options.max_depth = 1;
    EXPECT(!train(&table, &options).has_copies, "leave-one-out kept copies together");
}

/* No number may be taken for a missing one, or the order of the two would decide their folds. */
void test_folds_tell_missing_from_tiny(void)
{
    Table table = table_new(random_between(200, 600), 1, 1, 0);
    DtOptions options = plain_options();

    for (int row = 0; row < table.rows; row++) {
        table.values[row] = random_chance(0.5) ? NAN : DBL_TRUE_MIN * random_between(0, 2);
        table.targets[row] = random_between(0, 1);
    }
    options.folds = 3;
    options.missing = DT_MISSING_LEARN;

    Table shuffled = table_select(&table, random_order(table.rows), table.rows);
    DtTrained expected = train(&table, &options);
    DtTrained actual = train(&shuffled, &options);

    expect_same_model(&actual.model, &expected.model);
}
