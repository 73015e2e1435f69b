#include "engine/split/levels.h"

#include <stdlib.h>

#include "engine/criterion/criterion.h"

#define LEVELS_PER_CHECK 1024

/* A level with this many times fewer rows than there are classes is read off its rows. */
#define SPARSE_RATIO 16

void dt_levels_clear(const DtHost *host, DtLevelTable *table, const DtQuantizer *quantizer)
{
    if (table->total == NULL) {
        table->total = DT_NEW(host, int64_t, dt_max_sums_width(&quantizer->data));
        table->one_level = DT_NEW_ZEROED(host, int64_t, dt_max_sums_width(&quantizer->data));
    }
    table->level_count = 0;
    table->amount_count = 0;
    memset(table->total, 0, dt_sums_width(quantizer->layout) * sizeof(int64_t));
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

static void add_amount(DtLevelTable *table, DtLevel *level, int32_t output, int64_t amount)
{
    table->amounts[table->amount_count] = (DtAmount){amount, output};
    table->amount_count += amount != 0;
    level->amount_count += amount != 0;
}

void dt_levels_add_sums(const DtHost *host, DtLevelTable *table, DtSumsLayout layout,
                        uint32_t level, const int64_t *sums)
{
    if (dt_sums_rows(layout, sums) == 0)
        return;

    DtLevel *added = start_level(host, table, level, (size_t)layout.outputs);

    added->rows = dt_sums_rows(layout, sums);
    added->weight = dt_sums_weight(layout, sums);
    for (int32_t output = 0; output < layout.outputs; output++)
        add_amount(table, added, output, sums[output]);
    dt_sums_add(dt_sums_width(layout), table->total, sums);
}

static int compare_outputs(const void *a, const void *b)
{
    return ((const DtAmount *)a)->output - ((const DtAmount *)b)->output;
}

/* Moves `one_level` into the table. Its time grows with the level's rows, not with the classes. */
static void add_sparse_level(const DtHost *host, DtLevelTable *table, const DtQuantizer *quantizer,
                             uint32_t level, const DtEntry *entries, uint32_t count)
{
    DtSumsLayout layout = quantizer->layout;
    DtLevel *added = start_level(host, table, level, count);

    added->rows = count;
    for (uint32_t i = 0; i < count; i++) {
        int32_t output = dt_row_output(layout, quantizer, dt_entry_row(entries[i]));
        int64_t amount = table->one_level[output];

        add_amount(table, added, output, amount);
        added->weight += amount;
        table->total[output] += amount;
        table->one_level[output] = 0;
    }
    if (layout.weighted) {
        table->total[layout.outputs] += count;
        table->one_level[layout.outputs] = 0;
    }
    qsort(table->amounts + added->first_amount, added->amount_count, sizeof(DtAmount),
          compare_outputs);
}

static DT_INLINE uint32_t sum_level(DtSumsLayout layout, const DtQuantizer *quantizer,
                                    int64_t *sums, const DtEntry *entries, uint32_t count)
{
    uint32_t rows = 0;

    do {
        dt_sums_add_row(layout, quantizer, sums, dt_entry_row(entries[rows++]));
    } while (rows < count && !(entries[rows] & DT_ENTRY_NEW_VALUE));
    return rows;
}

void dt_levels_add_entries(const DtHost *host, DtLevelTable *table, const DtQuantizer *quantizer,
                           uint32_t feature, const DtEntry *entries, uint32_t count)
{
    DtSumsLayout layout = quantizer->layout;

    while (count > 0) {
        uint32_t level = (uint32_t)dt_data_value(&quantizer->data, dt_entry_row(*entries), feature);
        uint32_t rows =
            DT_FOR_LAYOUT(layout, sum_level, quantizer, table->one_level, entries, count);

        if (layout.kind != DT_SUMS_OF_TARGETS && rows < (uint32_t)layout.outputs / SPARSE_RATIO) {
            add_sparse_level(host, table, quantizer, level, entries, rows);
        } else {
            dt_levels_add_sums(host, table, layout, level, table->one_level);
            memset(table->one_level, 0, dt_sums_width(layout) * sizeof(int64_t));
        }
        entries += rows;
        count -= rows;
    }
}

double dt_levels_gain_bound(const DtQuantizer *quantizer, const DtLevelTable *table)
{
    DtSumsLayout layout = quantizer->layout;
    double apart = 0;
    double together = 0;

    if (!dt_is_sum_of_squares(quantizer->setup.name))
        return INFINITY;
    for (const DtLevel *level = table->levels; level < table->levels + table->level_count;
         level++) {
        const DtAmount *amounts = table->amounts + level->first_amount;
        double squares = 0;

        for (uint32_t i = 0; i < level->amount_count; i++)
            squares += (double)amounts[i].amount * (double)amounts[i].amount;
        apart += squares / (double)level->weight;
    }
    for (int32_t output = 0; output < layout.outputs; output++)
        together += (double)table->total[output] * (double)table->total[output];
    return apart * (1 + DT_BOUND_MARGIN) - together / (double)dt_sums_weight(layout, table->total);
}
