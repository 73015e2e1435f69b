/* Sorting rows by a value, into the entries that the split search scans. */
#pragma once

#include "engine/support/exact.h"
#include "engine/support/limits.h"
#include "engine/support/scratch.h"

/* A place in a sorted list: a row's number, shifted left to make room for three flags. */
typedef uint32_t DtEntry;

#define DT_ENTRY_NEW_VALUE 1U /* differs from the entry before it, so a threshold fits between */
#define DT_ENTRY_MISSING 2U
#define DT_ENTRY_SECOND_CLASS 4U /* kept only when the data have two classes */
#define DT_ENTRY_ROW_SHIFT 3

_Static_assert(DT_MAX_ROWS_IN_MEMORY <= UINT32_MAX >> DT_ENTRY_ROW_SHIFT, "rows must fit entries");

static inline uint32_t dt_entry_row(DtEntry entry)
{
    return entry >> DT_ENTRY_ROW_SHIFT;
}

#define DT_SIGN_BIT (UINT64_C(1) << 63)

/* An integer that sorts as the value does, and is never 0. Both zeroes get the same. */
static inline uint64_t dt_sort_key(double value)
{
    uint64_t bits = dt_bits_of(value + 0.0);

    return bits ^ ((uint64_t)((int64_t)bits >> 63) | DT_SIGN_BIT);
}

static inline double dt_value_of_key(uint64_t key)
{
    uint64_t bits = key & DT_SIGN_BIT ? key ^ DT_SIGN_BIT : ~key;
    double value;

    memcpy(&value, &bits, sizeof(value));
    return value;
}

/* Gives one entry for each index into `values`, in rising order with NaN last. */
void dt_sort(const DtHost *host, DtScratch *scratch, const double *values, uint32_t count,
             DtEntry *entries);
