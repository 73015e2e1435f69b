/*
 * The search by sorted lists, for nodes that fit the cache. Each feature's rows are sorted once
 * for a whole subtree; a split divides every list in two and keeps its order.
 */
#pragma once

#include "engine/split/search.h"

/* Lists may be written this far past their end, and an array of sides read as far. */
#define DT_LIST_SLACK 16

/* One node's part of every feature's list. */
typedef struct DtLists {
    DtEntry *entries;
    size_t stride;
    uint32_t count;
} DtLists;

/* So many rows' sides fit a few vectors, which are quicker to look in than memory. */
#define DT_PACKED_SIDES 2048

/* The side of each row, while lists are divided. */
struct DtRowSides {
    const uint16_t *by_row;
    uint32_t row_count;
    uint16_t packed[DT_PACKED_SIDES / 16]; /* for kernels that want it: a bit for each row */
};

static inline DtEntry *dt_list(DtLists lists, uint32_t feature)
{
    return lists.entries + feature * lists.stride;
}

/* Unfilled lists for `count` rows. */
DtLists dt_lists_reserve(const DtHost *host, DtScratch *scratch, const DtData *data,
                         uint32_t count);

/* Moves the entries of rows whose side is DT_LEFT before those whose side is DT_RIGHT. */
void dt_lists_divide(const DtHost *host, DtScratch *spare, const DtData *data, DtLists lists,
                     const uint16_t *sides);

/* Fills `kept` with the entries of rows whose side is DT_LEFT; the others' must be DT_RIGHT. */
void dt_lists_select(const DtHost *host, DtScratch *spare, const DtData *data, DtLists lists,
                     const uint16_t *sides, DtLists kept);

/* Sets each row's DtSide under one split. */
void dt_lists_find_sides(DtLists lists, const DtData *data, const DtSplit *split,
                         const uint32_t *split_levels, uint16_t *sides);

/* Scores one feature. */
void dt_lists_search_feature(DtSearch *search, DtLists lists, uint32_t feature);

/* Runs the search, whose goal and `total` must be set. */
void dt_lists_search(DtSearch *search, DtLists lists);
