/*
 * Telling copied rows from rows that are identical by chance. Validation must treat them in
 * opposite ways: a copy in another fold gives a held-out row's answer away, while rows that merely
 * agree must draw their folds independently, as future rows will.
 */
#pragma once

#include "engine/data/input.h"
#include "engine/data/patterns.h"

/* All zeroes is a table without copies. */
typedef struct DtCopies {
    bool found;
    DtPatterns by_chance; /* the common rows, which are no copies even so */

    /* Above 1 if every row occurs a multiple of so many times, as in a table loaded twice. */
    uint64_t loads;
} DtCopies;

/* A table, wherever its rows are. */
typedef struct DtCopySearch {
    int64_t rows;
    const DtColumn *features;
    uint32_t feature_count;

    /* The terms of some rows, drawn evenly from all. */
    const uint64_t *sample;
    uint32_t sample_rows;

    /*
     * Counts each pattern in all rows, as dt_patterns_count_row does. With `only_whole_rows`, the
     * other kinds may be left out.
     */
    void (*count)(void *table, DtPatterns patterns, bool only_whole_rows, uint64_t *counts);
    void *table;
} DtCopySearch;

/* How many rows to draw. */
uint32_t dt_copy_sample_rows(uint32_t feature_count);

/* The order of the sample changes nothing. */
DtCopies dt_find_copies(const DtHost *host, const DtCopySearch *search);

/* Whether the rows with this hash, if there are several, must share a fold. */
static inline bool dt_are_copies(const DtCopies *copies, uint64_t hash)
{
    return copies->found && !dt_patterns_contain(copies->by_chance, dt_pattern_of_row(hash));
}
