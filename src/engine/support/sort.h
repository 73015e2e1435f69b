/* Sorting rows by a value, into the entries that the split search scans. */
#pragma once

#include "engine/support/limits.h"
#include "engine/support/scratch.h"

/* A row's number above three flags. */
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

/* Gives one entry for each index into `values`, in rising order with NaN last. */
void dt_sort(const DtHost *host, DtScratch *scratch, const double *values, uint32_t count,
             DtEntry *entries);
