#include "generate.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "engine/support/limits.h"
#include "random.h"

typedef enum ColumnKind {
    COLUMN_NORMAL,
    COLUMN_ROUNDED,
    COLUMN_FEW_VALUES,
    COLUMN_SPARSE,
    COLUMN_HEAVY_TAILS,
    COLUMN_ADJACENT_DOUBLES,
    COLUMN_CLUSTERS,
    COLUMN_EXTREMES,
    COLUMN_SORTED,
    COLUMN_NOISE,
    COLUMN_CONSTANT,
    COLUMN_DUPLICATE,
    COLUMN_MIRROR,
    COLUMN_FEW_LEVELS,
    COLUMN_SOME_LEVELS,
    COLUMN_MANY_LEVELS,
    COLUMN_KINDS
} ColumnKind;

typedef enum TargetKind {
    TARGET_NORMAL,
    TARGET_ROUNDED,
    TARGET_COUNTS,
    TARGET_TINY,
    TARGET_OFFSET,
    TARGET_OUTLIERS,
    TARGET_MIXED_SCALES,
    TARGET_KINDS
} TargetKind;

/* Features and targets are noisy views of a few hidden normal factors. */
#define FACTORS 3

typedef double Factors[FACTORS];

static double extreme_value(double signal)
{
    static const double extremes[] = {-INFINITY, -DBL_MAX, -1.2e308, -0.0,    0.0,
                                      5e-324,    1.2e308,  1.6e308,  DBL_MAX, INFINITY};

    return random_chance(0.3) ? extremes[random_between(0, 9)] : signal;
}

static double ordered_value(ColumnKind kind, double signal, int row, double earlier_column)
{
    switch (kind) {
    case COLUMN_ROUNDED:
        return round(signal * 50) / 10;
    case COLUMN_FEW_VALUES:
        return round(signal);
    case COLUMN_SPARSE:
        return signal > 1.3 ? signal : 0;
    case COLUMN_HEAVY_TAILS:
        return signal * exp(8 * fabs(signal));
    case COLUMN_ADJACENT_DOUBLES:
        return 1.5 + round(signal * 200) * DBL_EPSILON;
    case COLUMN_CLUSTERS:
        return round(signal) * 1.7e9 + signal * 1e-3;
    case COLUMN_EXTREMES:
        return extreme_value(signal);
    case COLUMN_SORTED:
        return row;
    case COLUMN_NOISE:
        return random_uniform();
    case COLUMN_CONSTANT:
        return 7;
    case COLUMN_DUPLICATE:
        return earlier_column;
    case COLUMN_MIRROR:
        return -earlier_column;
    default:
        return signal;
    }
}

/* A number below `count` that rises with the signal, each about as often as the others. */
static int quantile_of(double signal, int count)
{
    return DT_MIN((int)(count * erfc(-signal * M_SQRT1_2) / 2), count - 1);
}

static int random_level_range(ColumnKind kind)
{
    if (kind == COLUMN_FEW_LEVELS)
        return random_between(1, 5);
    if (kind == COLUMN_SOME_LEVELS)
        return random_chance(0.8) ? random_between(4, 8) : random_between(9, 14);
    if (kind == COLUMN_MANY_LEVELS)
        return random_chance(0.8) ? random_between(13, 40) : random_between(200, 400);
    return 0;
}

static void fill_feature(Table *table, int feature, ColumnKind kind, Factors *factors,
                         double missing_share)
{
    int levels = random_level_range(kind);
    int *scrambled = random_order(levels);
    int factor = random_between(0, FACTORS - 1);
    int earlier = random_between(0, DT_MAX(feature - 1, 0));
    double noise = random_chance(0.5) ? 0.05 : 0.7;
    bool holes_have_signal = random_chance(0.3);

    table->level_range[feature] = levels;
    for (int row = 0; row < table->rows; row++) {
        double *values = row_values(table, row);
        double signal = factors[row][factor] + noise * random_normal();
        double lack = holes_have_signal ? erfc(factors[row][0]) / 2 : random_uniform();

        if (lack < missing_share)
            values[feature] = NAN;
        else if (levels > 0)
            values[feature] = scrambled[quantile_of(signal, levels)];
        else
            values[feature] = ordered_value(kind, signal, row, values[earlier]);
    }
}

static void fill_features(Table *table, Factors *factors)
{
    static const double missing_shares[] = {0, 0, 0.02, 0.1, 0.1, 0.4, 0.9, 1};
    bool has_holes = random_chance(0.5);
    ColumnKind last_kind = random_chance(0.5) ? COLUMN_KINDS - 1 : COLUMN_FEW_LEVELS - 1;

    for (int feature = 0; feature < table->feature_count; feature++) {
        ColumnKind kind = random_chance(0.2) ? COLUMN_NORMAL : random_between(0, (int)last_kind);

        fill_feature(table, feature, kind, factors,
                     has_holes ? missing_shares[random_between(0, 7)] : 0);
    }
}

static double response(const Factors factors, int target, double noise)
{
    double first = factors[target % FACTORS];
    double second = factors[(target + 1) % FACTORS];

    return 0.7 * first + (first * second > 0 ? 0.5 : -0.5) + noise * random_normal();
}

static double random_noise_level(void)
{
    static const double levels[] = {0, 0.2, 0.2, 1, 30};

    return levels[random_between(0, 4)];
}

static void fill_classes(Table *table, Factors *factors)
{
    double noise = random_noise_level();
    bool rare = random_chance(0.25);

    for (int row = 0; row < table->rows; row++) {
        double signal = response(factors[row], 0, noise) / hypot(1, noise);

        table->targets[row] = quantile_of(rare ? signal - 1.7 : signal, table->class_count);
    }
    table->class_count = close_gaps(table->targets, table->rows, table->class_count);
}

static double target_value(TargetKind kind, double signal, int target)
{
    switch (kind) {
    case TARGET_ROUNDED:
        return round(signal) / 10;
    case TARGET_COUNTS:
        return fmax(0, round(2 * signal - 1));
    case TARGET_TINY:
        return signal * 1e-12;
    case TARGET_OFFSET:
        return signal + 1e9;
    case TARGET_OUTLIERS:
        return random_chance(0.01) ? signal * 3e4 : signal;
    case TARGET_MIXED_SCALES:
        return target % 4 == 3 ? 0.1 : signal * pow(30, target % 4);
    default:
        return signal;
    }
}

static void fill_targets(Table *table, Factors *factors)
{
    TargetKind kind = random_between(0, TARGET_KINDS - 1);
    double noise = random_noise_level();

    for (int row = 0; row < table->rows; row++) {
        for (int target = 0; target < table->target_count; target++)
            row_targets(table, row)[target] =
                target_value(kind, response(factors[row], target, noise), target);
    }
    table->large_offset = kind == TARGET_OFFSET;
    table->standardize = random_chance(0.15);
}

static void fill_weights(Table *table)
{
    bool whole = random_chance(0.4);
    double spread = random_chance(0.7) ? 0.5 : 2.5;

    table->weights = SCRATCH(double, table->rows);
    for (int row = 0; row < table->rows; row++)
        table->weights[row] = whole ? random_between(1, 4) : exp(spread * random_normal());
}

/* Mostly `usual`, often a few more, sometimes up to `most`. */
static int random_width(int usual, int most)
{
    if (random_chance(0.5))
        return usual;
    return random_between(usual + 1, random_chance(0.75) ? 6 : most);
}

static void repeat_some_rows(Table *table)
{
    int *rows = all_rows(table);

    for (int row = 1; row < table->rows; row++) {
        if (random_chance(0.5))
            rows[row] = rows[random_between(0, row - 1)];
    }
    *table = table_select(table, rows, table->rows);
    if (table->class_count > 0)
        table->class_count = close_gaps(table->targets, table->rows, table->class_count);
}

Table random_table(int min_rows, int max_rows)
{
    int rows = (int)(min_rows * pow((max_rows + 1.0) / min_rows, random_uniform()));
    int features = random_chance(0.9) ? random_between(1, 7) : random_between(0, 20);
    bool classes = random_chance(0.55);
    Table table = classes ? table_new(rows, features, 1, random_width(2, 60))
                          : table_new(rows, features, random_width(1, 40), 0);
    Factors *factors = SCRATCH(Factors, rows);

    for (int row = 0; row < rows; row++) {
        for (int factor = 0; factor < FACTORS; factor++)
            factors[row][factor] = random_normal();
    }
    fill_features(&table, factors);
    if (classes)
        fill_classes(&table, factors);
    else
        fill_targets(&table, factors);
    if (random_chance(0.3))
        fill_weights(&table);
    if (random_chance(0.1))
        repeat_some_rows(&table);
    return table;
}

DtOptions plain_options(void)
{
    return (DtOptions){
        .max_depth = DT_MAX_DEPTH,
        .min_split = 2,
        .min_leaf = 1,
        .repeats = 1,
        .pruning = {.rule = DT_PRUNE_NONE},
        .max_threads = 1,
    };
}

static const double *random_class_weights(int classes)
{
    double *weights = SCRATCH(double, classes);

    for (int label = 0; label < classes; label++)
        weights[label] = random_between(1, 30) / 10.0;
    return weights;
}

static void add_random_losses(DtOptions *options, int classes)
{
    DtLossEntry *losses = SCRATCH(DtLossEntry, (size_t)classes * classes);

    for (int actual = 0; actual < classes; actual++) {
        for (int predicted = 0; predicted < classes; predicted++) {
            if (predicted != actual && random_chance(1.0 / classes))
                losses[options->loss_count++] =
                    (DtLossEntry){actual, predicted, random_between(1, 12) / 2.0};
        }
    }
    options->losses = losses;
}

DtOptions random_growing_options(const Table *table)
{
    DtOptions options = plain_options();

    options.max_depth = random_chance(0.6) ? 30 : random_between(1, 8);
    if (random_chance(0.25))
        options.min_split = random_between(2, 5 + table->rows / 10);
    if (random_chance(0.25))
        options.min_leaf = random_between(1, 3 + table->rows / 20);
    if (random_chance(0.6))
        options.missing = random_chance(0.5) ? DT_MISSING_LEARN : DT_MISSING_SURROGATE;
    if (table->class_count == 0)
        return options;

    options.cost = random_chance(0.35) ? DT_COST_ERROR : DT_COST_IMPURITY;
    options.criterion = random_chance(0.3) ? DT_CRITERION_ENTROPY : DT_CRITERION_GINI;
    options.balance_classes = random_chance(0.12);
    if (!options.balance_classes && random_chance(0.12))
        options.class_weights = random_class_weights(table->class_count);
    if (random_chance(0.2))
        add_random_losses(&options, table->class_count);
    return options;
}

/* Folds of unequal sizes, as sites or months give them. */
static void list_folds(Table *table, int folds)
{
    table->folds = SCRATCH(double, table->rows);
    for (int row = 0; row < table->rows; row++)
        table->folds[row] = row < folds ? row : floor(pow(random_uniform(), 2) * folds);
}

void add_random_validation(Table *table, DtOptions *options, int folds)
{
    if (table->rows < 2)
        return;

    options->folds = DT_MIN(folds, table->rows);
    options->seed = random_between(0, 1000);
    if (options->folds < table->rows && random_chance(0.25))
        list_folds(table, folds);
    else if (options->folds < table->rows && random_chance(0.25))
        options->repeats = random_between(2, 3);

    options->pruning.rule = random_between(DT_PRUNE_MIN, DT_PRUNE_LEAVES);
    if (options->pruning.rule == DT_PRUNE_ALPHA)
        options->pruning.alpha = random_chance(0.1) ? 0 : pow(10, -4 * random_uniform());
    if (options->pruning.rule == DT_PRUNE_LEAVES)
        options->pruning.leaves = random_between(1, 20);
}

void describe_case(const Table *table, const DtOptions *options)
{
    if (getenv("DESCRIBE") == NULL)
        return;

    printf("  %d rows, %d targets, %d classes, weights %d, standardize %d, offset %d; levels",
           table->rows, table->target_count, table->class_count, table->weights != NULL,
           table->standardize, table->large_offset);
    for (int feature = 0; feature < table->feature_count; feature++)
        printf(" %d", table->level_range[feature]);
    printf("\n  max_depth %d, min_split %d, min_leaf %d, cost %d, criterion %d, missing %d, "
           "balanced %d, class weights %d, losses %u\n",
           options->max_depth, options->min_split, options->min_leaf, options->cost,
           options->criterion, options->missing, options->balance_classes,
           options->class_weights != NULL, options->loss_count);
    printf("  folds %d, listed %d, repeats %d, pruning rule %d, alpha %g, leaves %d\n",
           (int)options->folds, table->folds != NULL, options->repeats, options->pruning.rule,
           options->pruning.alpha, options->pruning.leaves);
    (void)fflush(stdout);
}
