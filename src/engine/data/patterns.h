/*
 * Counting the rows that resemble a few chosen ones, in one reading of a table.
 *
 * A row is seen as terms: a hash of each feature's value, and a last one for its targets. Their sum
 * is the hash of the row. Its patterns are the whole row, the row without one column, and one
 * column alone.
 */
#pragma once

#include <math.h>

#include "engine/support/exact.h"
#include "engine/support/hash.h"
#include "engine/support/host.h"

/* An open hash table of patterns, in which 0 is a free slot. All zeroes is empty. */
typedef struct DtPatterns {
    uint64_t *slots;
    uint32_t slot_count;
} DtPatterns;

DtPatterns dt_patterns_create(const DtHost *host, size_t most_patterns);
void dt_patterns_add(DtPatterns patterns, uint64_t pattern);

/* The pattern's slot, or `slot_count` if it has none. Any contents of the slots are safe. */
uint32_t dt_patterns_find(DtPatterns patterns, uint64_t pattern);

static inline bool dt_patterns_contain(DtPatterns patterns, uint64_t pattern)
{
    return dt_patterns_find(patterns, pattern) < patterns.slot_count;
}

/* Adds 1 to `counts`, which has `slot_count` + 1 places, for each pattern of a row. */
void dt_patterns_count_row(DtPatterns patterns, const uint64_t *terms, uint32_t width,
                           uint64_t *counts);

/* All NaNs hash alike, and so do both zeroes. NaN trades its bits with the number that has 1. */
static inline uint64_t dt_value_term(double value, uint64_t column)
{
    uint64_t bits = dt_bits_of(value + 0.0);

    if (isnan(value))
        bits = 1;
    else if (bits == 1)
        bits = UINT64_C(0x7ff8000000000000);
    return dt_hash_mix(bits + column * DT_HASH_STEP);
}

static inline uint64_t dt_hash_of_terms(const uint64_t *terms, uint32_t width)
{
    uint64_t hash = 0;

    for (uint32_t column = 0; column < width; column++)
        hash += terms[column];
    return hash;
}

/* The three kinds are kept apart by their salts, which also scatter a class's small number. */
static inline uint64_t dt_pattern_of_row(uint64_t hash)
{
    return dt_hash_mix(hash) | 1;
}

static inline uint64_t dt_pattern_without(uint64_t hash, uint64_t term)
{
    return dt_hash_mix(hash - term + DT_HASH_STEP) | 1;
}

static inline uint64_t dt_pattern_alone(uint64_t term)
{
    return dt_hash_mix(term + 2 * DT_HASH_STEP) | 1;
}
