/*
 * Rows with the same features and targets are twins. For each sampled row that has some, this
 * estimates how many it would have by chance, in two ways, and believes the higher figure:
 *
 * - as if the columns were independent: the rows times the shares of its values;
 * - from its near twins, the rows that differ in one column: their number times the share of its
 *   value there. This holds where columns are related, as the votes of a party's members are.
 *
 * The table has copies if far more of its rows have unlikely twins than chance would give.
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

static Counts count_patterns(const DtHost *host, const DtCopySearch *search,
                             const uint64_t *const *rows, uint32_t row_count, bool only_whole_rows)
{
    uint32_t width = width_of(search);
    uint32_t columns = only_whole_rows ? 0 : width;
    DtPatterns patterns = dt_patterns_create(host, (size_t)row_count * (1 + 2 * columns));
    Counts counts = {patterns, DT_NEW_ZEROED(host, uint64_t, patterns.slot_count + 1)};

    for (uint32_t i = 0; i < row_count; i++) {
        uint64_t hash = dt_hash_of_terms(rows[i], width);

        dt_patterns_add(patterns, dt_pattern_of_row(hash));
        for (uint32_t column = 0; column < columns; column++) {
            dt_patterns_add(patterns, dt_pattern_without(hash, rows[i][column]));
            dt_patterns_add(patterns, dt_pattern_alone(rows[i][column]));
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

/* Keeps the rows that have a twin, and returns their number. */
static uint32_t keep_twinned(const DtHost *host, const DtCopySearch *search, const uint64_t **rows)
{
    Counts counts = count_patterns(host, search, rows, search->sample_rows, true);
    uint32_t kept = 0;

    for (uint32_t i = 0; i < search->sample_rows; i++) {
        if (count_twins(search, counts, rows[i]) > 1)
            rows[kept++] = rows[i];
    }
    release_counts(host, counts);
    return kept;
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

static Likelihood judge_row(const DtCopySearch *search, Counts counts, const uint64_t *terms)
{
    double twins = count_twins(search, counts, terms);
    double expected = twins_by_chance(search, counts, terms, twins);

    if (twins > MAX_COPIED_SHARE * (double)search->rows)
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

/* Where values are few, nothing else gives copies away. */
static uint64_t count_loads(const DtCopySearch *search, Counts counts, const uint64_t *const *rows)
{
    double different_rows = 0;
    uint64_t loads = 0;

    for (uint32_t i = 0; i < search->sample_rows; i++) {
        double twins = count_twins(search, counts, rows[i]);

        loads = greatest_common_divisor(loads, (uint64_t)twins);
        different_rows += (double)search->rows / search->sample_rows / twins;
    }
    return loads <= MAX_LOADS && different_rows >= MIN_RELOADED_ROWS ? loads : 1;
}

static DtCopies judge_table(const DtHost *host, const DtCopySearch *search,
                            const uint64_t *const *twinned, uint32_t twinned_count)
{
    Counts counts = count_patterns(host, search, twinned, twinned_count, false);
    DtCopies copies = {.by_chance = dt_patterns_create(host, twinned_count)};
    uint32_t unlikely = 0;
    uint32_t very_unlikely = 0;

    for (uint32_t i = 0; i < twinned_count; i++) {
        Likelihood likelihood = judge_row(search, counts, twinned[i]);

        unlikely += likelihood != TWINS_LIKELY;
        very_unlikely += likelihood == TWINS_VERY_UNLIKELY;
        if (likelihood == TWINS_LIKELY)
            dt_patterns_add(copies.by_chance,
                            dt_pattern_of_row(dt_hash_of_terms(twinned[i], width_of(search))));
    }
    copies.found = exceeds_chance(search, very_unlikely, VERY_UNLIKELY) ||
                   exceeds_chance(search, unlikely, UNLIKELY);
    if (twinned_count == search->sample_rows)
        copies.loads = count_loads(search, counts, twinned);
    release_counts(host, counts);
    return copies;
}

DtCopies dt_find_copies(const DtHost *host, const DtCopySearch *search)
{
    const uint64_t **rows = DT_NEW(host, const uint64_t *, search->sample_rows);
    DtCopies copies = {0};

    for (uint32_t i = 0; i < search->sample_rows; i++)
        rows[i] = search->sample + (size_t)i * width_of(search);

    uint32_t twinned_count = keep_twinned(host, search, rows);

    if (exceeds_chance(search, twinned_count, VERY_UNLIKELY))
        copies = judge_table(host, search, rows, twinned_count);
    dt_release(host, (void *)rows);
    return copies;
}
