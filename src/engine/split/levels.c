#include "engine/split/levels.h"

#include <stdlib.h>

#include "engine/criterion/criterion.h"

#define LEVELS_PER_CHECK 1024

/* A level with this many times fewer rows than there are classes is read off its rows. */
#define SPARSE_RATIO 16

void dt_levels_clear(const DtHost *host, DtLevelTable *table, const DtCriterion *criterion)
{
    if (table->total == NULL) {
        table->total = DT_NEW(host, int64_t, dt_max_sums_width(&criterion->data));
        table->one_level = DT_NEW_ZEROED(host, int64_t, dt_max_sums_width(&criterion->data));
    }
    table->level_count = 0;
    table->amount_count = 0;
    memset(table->total, 0, dt_sums_width(criterion->shape) * sizeof(int64_t));
}

static DtLevel *start_level(const DtHost *host, DtLevelTable *table, uint32_t level,
                            size_t most_amounts)
{
    if (table->level_count % LEVELS_PER_CHECK == LEVELS_PER_CHECK - 1)
        dt_check_cancel(host);
    table->levels = dt_reserve(host, table->levels, &table->level_capacity, table->level_count + 1,
                               sizeof(DtLevel));
    table->amounts = dt_reserve(host, table->amounts, &table->amount_capacity,
                                table->amount_count + most_amounts, sizeof(DtAmount));
    table->levels[table->level_count] =
        (DtLevel){.level = level, .first_amount = table->amount_count};
    return &table->levels[table->level_count++];
}

static void add_amount(DtLevelTable *table, DtLevel *level, int32_t column, int64_t amount)
{
    table->amounts[table->amount_count] = (DtAmount){amount, column};
    table->amount_count += amount != 0;
    level->amount_count += amount != 0;
}

void dt_levels_add_sums(const DtHost *host, DtLevelTable *table, DtShape shape, uint32_t level,
                        const int64_t *sums)
{
    if (dt_sums_rows(shape, sums) == 0)
        return;

    DtLevel *added = start_level(host, table, level, (size_t)shape.columns);

    added->rows = dt_sums_rows(shape, sums);
    added->weight = dt_sums_weight(shape, sums);
    for (int32_t column = 0; column < shape.columns; column++)
        add_amount(table, added, column, sums[column]);
    dt_sums_add(dt_sums_width(shape), table->total, sums);
}

static int compare_columns(const void *a, const void *b)
{
    return ((const DtAmount *)a)->column - ((const DtAmount *)b)->column;
}

/* Moves `one_level` into the table in time by its rows, however many classes there are. */
static void add_sparse_level(const DtHost *host, DtLevelTable *table, const DtCriterion *criterion,
                             uint32_t level, const DtEntry *entries, uint32_t count)
{
    DtShape shape = criterion->shape;
    DtLevel *added = start_level(host, table, level, count);

    added->rows = count;
    for (uint32_t i = 0; i < count; i++) {
        int32_t column = dt_row_column(shape, criterion, dt_entry_row(entries[i]));
        int64_t amount = table->one_level[column];

        add_amount(table, added, column, amount);
        added->weight += amount;
        table->total[column] += amount;
        table->one_level[column] = 0;
    }
    if (shape.weighted) {
        table->total[shape.columns] += count;
        table->one_level[shape.columns] = 0;
    }
    qsort(table->amounts + added->first_amount, added->amount_count, sizeof(DtAmount),
          compare_columns);
}

static DT_INLINE uint32_t sum_level(DtShape shape, const DtCriterion *criterion, int64_t *sums,
                                    const DtEntry *entries, uint32_t count)
{
    uint32_t rows = 0;

    do {
        dt_sums_add_row(shape, criterion, sums, dt_entry_row(entries[rows++]));
    } while (rows < count && !(entries[rows] & DT_ENTRY_NEW_VALUE));
    return rows;
}

void dt_levels_add_entries(const DtHost *host, DtLevelTable *table, const DtCriterion *criterion,
                           uint32_t feature, const DtEntry *entries, uint32_t count)
{
    DtShape shape = criterion->shape;

    while (count > 0) {
        uint32_t level = (uint32_t)dt_data_value(&criterion->data, dt_entry_row(*entries), feature);
        uint32_t rows =
            DT_SPECIALIZED(shape, sum_level, criterion, table->one_level, entries, count);

        if (shape.kind != DT_GAIN_SQUARES && rows < (uint32_t)shape.columns / SPARSE_RATIO) {
            add_sparse_level(host, table, criterion, level, entries, rows);
        } else {
            dt_levels_add_sums(host, table, shape, level, table->one_level);
            memset(table->one_level, 0, dt_sums_width(shape) * sizeof(int64_t));
        }
        entries += rows;
        count -= rows;
    }
}

double dt_levels_reach(DtShape shape, const DtLevelTable *table)
{
    double apart = 0;
    double together = 0;

    if (shape.kind != DT_GAIN_GINI && shape.kind != DT_GAIN_SQUARES)
        return INFINITY;
    for (const DtLevel *level = table->levels; level < table->levels + table->level_count;
         level++) {
        const DtAmount *amounts = table->amounts + level->first_amount;
        double squares = 0;

        for (uint32_t i = 0; i < level->amount_count; i++)
            squares += (double)amounts[i].amount * (double)amounts[i].amount;
        apart += squares / (double)level->weight;
    }
    for (int32_t column = 0; column < shape.columns; column++)
        together += (double)table->total[column] * (double)table->total[column];
    return apart * (1 + DT_REACH_MARGIN) - together / (double)dt_sums_weight(shape, table->total);
}
