/* The sums of each level of a categorical feature in one node, without the zeroes. */
#pragma once

#include "engine/criterion/quantizer.h"

/* Stands for the rows that lack the feature, when their side is learned. It comes last. */
#define DT_MISSING_LEVEL UINT32_MAX

typedef struct DtAmount {
    int64_t amount;
    int32_t output;
} DtAmount;

typedef struct DtLevel {
    int64_t rows;
    int64_t weight;
    size_t first_amount;
    uint32_t amount_count;
    uint32_t level;
} DtLevel;

/* Starts as all zeroes, and keeps its memory from use to use. */
typedef struct DtLevelTable {
    DtLevel *levels; /* rising */
    uint32_t level_count;
    size_t level_capacity;
    DtAmount *amounts;
    size_t amount_count;
    size_t amount_capacity;
    int64_t *total;     /* the sums of all its levels */
    int64_t *one_level; /* room for the sums of the level being read */
} DtLevelTable;

void dt_levels_clear(const DtHost *host, DtLevelTable *table, const DtQuantizer *quantizer);

/* Does nothing for sums without rows. */
void dt_levels_add_sums(const DtHost *host, DtLevelTable *table, DtSumsLayout layout,
                        uint32_t level, const int64_t *sums);

/* Adds the levels of entries sorted by the feature, none of them missing. */
void dt_levels_add_entries(const DtHost *host, DtLevelTable *table, const DtQuantizer *quantizer,
                           uint32_t feature, const DtEntry *entries, uint32_t count);

/* No subset gains more than parting all the levels would. Infinite if that is not known. */
double dt_levels_gain_bound(const DtQuantizer *quantizer, const DtLevelTable *table);
