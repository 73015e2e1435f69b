/*
 * Rows with the same features and targets are twins. For each sampled row that has some, this
 * estimates how many it would have by chance, in two ways, and believes the higher figure:
 *
 * - as if the columns were independent: the rows times the shares of its values;
 * - from its near twins, the rows that differ in one column: their number times the share of its
 *   value there. This holds where columns are related, as the votes of a party's members are.
 *
 * The table has copies if far more of its rows have unlikely twins than chance would give. Two
 * signs come before that. If every row occurs a multiple of some number of times, chance is ruled
 * out. And if rows with equal features often differ in their targets, the features repeat by
 * nature, as those of a product do in its orders.
 */
#include "engine/data/copies.h"

#define MAX_SAMPLE_ROWS 1024
#define MIN_SAMPLE_ROWS 32
#define MAX_SAMPLE_TERMS 16384

/* Twins this unlikely are copies once that share of the rows has them: 2.5 times the chance. */
#define VERY_UNLIKELY 0.02
#define UNLIKELY 0.2
#define TIMES_CHANCE 2.5

/* Fewer rows with twins than this say nothing, whatever their share. */
#define MIN_TWINNED_ROWS 10

/* Twins that would fill more than one of ten folds are never copies. */
#define MAX_COPIED_SHARE 0.1

/* A number that only so few twins have, among so many times more rows, was measured once. */
#define MAX_MEASURED_TWINS 4
#define MIN_ROWS_PER_MEASURED_TWIN 50

/* So many different rows are not all loaded a few times by chance. More often may be a design. */
#define MIN_RELOADED_ROWS 30
#define MAX_LOADS 4

/* Features repeat by nature if equal ones differ in target this often, against any two rows. */
#define MIN_DISAGREEMENT 0.2
#define MIN_DISAGREEING_ROWS 3

typedef struct Counts {
    DtPatterns patterns;
    uint64_t *by_slot;
} Counts;

typedef enum Likelihood {
    TWINS_LIKELY,
    TWINS_UNLIKELY,
    TWINS_VERY_UNLIKELY
} Likelihood;

uint32_t dt_copy_sample_rows(uint32_t feature_count)
{
    return DT_MAX(DT_MIN(MAX_SAMPLE_TERMS / (feature_count + 1), MAX_SAMPLE_ROWS), MIN_SAMPLE_ROWS);
}

static uint32_t width_of(const DtCopySearch *search)
{
    return search->feature_count + 1;
}

static const uint64_t *sampled_row(const DtCopySearch *search, uint32_t index)
{
    return search->sample + (size_t)index * width_of(search);
}

static Counts count_patterns(const DtHost *host, const DtCopySearch *search, bool only_whole_rows)
{
    uint32_t columns = only_whole_rows ? 0 : width_of(search);
    DtPatterns patterns = dt_patterns_create(host, (size_t)search->sample_rows * (1 + 2 * columns));
    Counts counts = {patterns, DT_NEW_ZEROED(host, uint64_t, patterns.slot_count + 1)};

    for (uint32_t i = 0; i < search->sample_rows; i++) {
        const uint64_t *terms = sampled_row(search, i);
        uint64_t hash = dt_hash_of_terms(terms, width_of(search));

        dt_patterns_add(patterns, dt_pattern_of_row(hash));
        for (uint32_t column = 0; column < columns; column++) {
            dt_patterns_add(patterns, dt_pattern_without(hash, terms[column]));
            dt_patterns_add(patterns, dt_pattern_alone(terms[column]));
        }
    }
    search->count(search->table, patterns, only_whole_rows, counts.by_slot);
    return counts;
}

static void release_counts(const DtHost *host, Counts counts)
{
    dt_release(host, counts.patterns.slots);
    dt_release(host, counts.by_slot);
}

static double count_of(Counts counts, uint64_t pattern)
{
    return (double)counts.by_slot[dt_patterns_find(counts.patterns, pattern)];
}

/* With the row itself. */
static double count_twins(const DtCopySearch *search, Counts counts, const uint64_t *terms)
{
    return count_of(counts, dt_pattern_of_row(dt_hash_of_terms(terms, width_of(search))));
}

static uint32_t count_twinned_rows(const DtHost *host, const DtCopySearch *search)
{
    Counts counts = count_patterns(host, search, true);
    uint32_t twinned = 0;

    for (uint32_t i = 0; i < search->sample_rows; i++)
        twinned += count_twins(search, counts, sampled_row(search, i)) > 1;
    release_counts(host, counts);
    return twinned;
}

/* The chance that another row has the value which `holders` rows have, the twins among them. */
static double chance_of_value(const DtCopySearch *search, uint32_t column, double holders,
                              double twins)
{
    double rows = (double)search->rows;
    bool is_category =
        column < search->feature_count && dt_is_categorical(search->features[column].type);
    bool is_measured = !is_category && holders == twins && twins <= MAX_MEASURED_TWINS &&
                       twins * MIN_ROWS_PER_MEASURED_TWIN <= rows;

    return is_measured ? 0 : holders / rows;
}

static double twins_by_chance(const DtCopySearch *search, Counts counts, const uint64_t *terms,
                              double twins)
{
    uint64_t hash = dt_hash_of_terms(terms, width_of(search));
    double if_independent = (double)search->rows;
    double from_near_twins = 0;

    for (uint32_t column = 0; column < width_of(search); column++) {
        double near_twins = count_of(counts, dt_pattern_without(hash, terms[column])) - twins;
        double holders = count_of(counts, dt_pattern_alone(terms[column]));
        double chance = chance_of_value(search, column, holders, twins);

        /* Where the target follows from the features, it is no surprise that it agrees too. */
        if (column == search->feature_count && near_twins == 0)
            continue;
        if_independent *= chance;
        from_near_twins = fmax(from_near_twins, near_twins * chance);
    }
    return fmax(if_independent, from_near_twins);
}

/* Whether the row's twins are all the rows of one level, and enough of them to learn it from. */
static bool fills_a_level(const DtCopySearch *search, Counts counts, const uint64_t *terms,
                          double twins)
{
    for (uint32_t f = 0; f < search->feature_count && twins > MAX_MEASURED_TWINS; f++) {
        if (dt_is_categorical(search->features[f].type) &&
            count_of(counts, dt_pattern_alone(terms[f])) == twins)
            return true;
    }
    return false;
}

static Likelihood judge_row(const DtCopySearch *search, Counts counts, const uint64_t *terms)
{
    double twins = count_twins(search, counts, terms);
    double expected = twins_by_chance(search, counts, terms, twins);

    if (twins == 1 || twins > MAX_COPIED_SHARE * (double)search->rows ||
        fills_a_level(search, counts, terms, twins))
        return TWINS_LIKELY;
    if (expected < VERY_UNLIKELY * (twins - 1))
        return TWINS_VERY_UNLIKELY;
    return expected < UNLIKELY ? TWINS_UNLIKELY : TWINS_LIKELY;
}

static bool exceeds_chance(const DtCopySearch *search, uint32_t rows, double chance)
{
    return rows >= MIN_TWINNED_ROWS && rows >= TIMES_CHANCE * chance * search->sample_rows;
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* The number that divides how often each row occurs, or 1 if the different rows are too few. */
static uint64_t count_loads(const DtCopySearch *search, Counts counts)
{
    double different_rows = 0;
    uint64_t loads = 0;

    for (uint32_t i = 0; i < search->sample_rows; i++) {
        double twins = count_twins(search, counts, sampled_row(search, i));

        loads = greatest_common_divisor(loads, (uint64_t)twins);
        different_rows += (double)search->rows / search->sample_rows / twins;
    }
    return different_rows >= MIN_RELOADED_ROWS ? loads : 1;
}

/* Whether a feature with fractions tells most rows from all but their twins, as no design does. */
static bool has_measurement(const DtCopySearch *search, Counts counts)
{
    for (uint32_t f = 0; f < search->feature_count; f++) {
        DtValueType type = search->features[f].type;
        uint32_t told_apart = 0;

        for (uint32_t i = 0; i < search->sample_rows; i++) {
            const uint64_t *terms = sampled_row(search, i);

            told_apart +=
                count_of(counts, dt_pattern_alone(terms[f])) == count_twins(search, counts, terms);
        }
        if ((type == DT_TYPE_FLOAT || type == DT_TYPE_FLOAT4) &&
            told_apart > search->sample_rows / 2)
            return true;
    }
    return false;
}

/* A row and its twins count as one, so that one common row cannot speak for the table. */
static bool features_repeat_by_nature(const DtCopySearch *search, Counts counts)
{
    double repeated = 0;
    double disagreeing = 0;
    uint32_t disagreeing_rows = 0;
    double gini = 0; /* the chance that any two rows differ in target */

    for (uint32_t i = 0; i < search->sample_rows; i++) {
        const uint64_t *terms = sampled_row(search, i);
        uint64_t target = terms[search->feature_count];
        uint64_t hash = dt_hash_of_terms(terms, width_of(search));
        double twins = count_twins(search, counts, terms);
        double with_same_features = count_of(counts, dt_pattern_without(hash, target));
        double with_same_target = count_of(counts, dt_pattern_alone(target));

        repeated += (with_same_features > 1) / twins;
        disagreeing += (with_same_features > twins) / twins;
        disagreeing_rows += with_same_features > twins;
        gini += (1 - with_same_target / (double)search->rows) / search->sample_rows;
    }
    return disagreeing_rows >= MIN_DISAGREEING_ROWS &&
           disagreeing >= MIN_DISAGREEMENT * gini * repeated;
}

static DtCopies judge_rows(const DtHost *host, const DtCopySearch *search, Counts counts)
{
    DtCopies copies = {.by_chance = dt_patterns_create(host, search->sample_rows)};
    uint32_t unlikely = 0;
    uint32_t very_unlikely = 0;

    for (uint32_t i = 0; i < search->sample_rows; i++) {
        const uint64_t *terms = sampled_row(search, i);
        Likelihood likelihood = judge_row(search, counts, terms);

        unlikely += likelihood != TWINS_LIKELY;
        very_unlikely += likelihood == TWINS_VERY_UNLIKELY;
        if (likelihood == TWINS_LIKELY)
            dt_patterns_add(copies.by_chance,
                            dt_pattern_of_row(dt_hash_of_terms(terms, width_of(search))));
    }
    copies.found = exceeds_chance(search, very_unlikely, VERY_UNLIKELY) ||
                   exceeds_chance(search, unlikely, UNLIKELY);
    return copies;
}

DtCopies dt_find_copies(const DtHost *host, const DtCopySearch *search)
{
    DtCopies copies = {0};

    /* Most tables have few twins, which a quick count of whole rows shows. */
    if (!exceeds_chance(search, count_twinned_rows(host, search), VERY_UNLIKELY))
        return copies;

    Counts counts = count_patterns(host, search, false);
    uint64_t loads = count_loads(search, counts);

    if (loads > 1 && has_measurement(search, counts))
        copies.found = true;
    else if (loads > 1 || !features_repeat_by_nature(search, counts))
        copies = judge_rows(host, search, counts);
    copies.loads = loads <= MAX_LOADS ? loads : 1;
    release_counts(host, counts);
    return copies;
}
