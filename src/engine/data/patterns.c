#include "engine/data/patterns.h"

#define SLOTS_PER_PATTERN 2

/* A table that is half free has no such run of full slots. One from a stranger might. */
#define MAX_PROBES 128

DtPatterns dt_patterns_create(const DtHost *host, size_t most_patterns)
{
    uint32_t slot_count = (uint32_t)(SLOTS_PER_PATTERN * most_patterns + 1);

    return (DtPatterns){DT_NEW_ZEROED(host, uint64_t, slot_count), slot_count};
}

/* The slot that holds the pattern, or else the free one where it belongs, or else `slot_count`. */
static inline uint32_t probe(DtPatterns patterns, uint64_t pattern)
{
    uint32_t slot = (uint32_t)((pattern >> 32) * patterns.slot_count >> 32);

    for (uint32_t probes = DT_MIN(patterns.slot_count, MAX_PROBES); probes > 0; probes--) {
        if (patterns.slots[slot] == pattern || patterns.slots[slot] == 0)
            return slot;
        slot = slot + 1 < patterns.slot_count ? slot + 1 : 0;
    }
    return patterns.slot_count;
}

void dt_patterns_add(DtPatterns patterns, uint64_t pattern)
{
    uint32_t slot = probe(patterns, pattern);

    if (slot < patterns.slot_count)
        patterns.slots[slot] = pattern;
}

uint32_t dt_patterns_find(DtPatterns patterns, uint64_t pattern)
{
    uint32_t slot = probe(patterns, pattern);

    return slot < patterns.slot_count && patterns.slots[slot] != 0 ? slot : patterns.slot_count;
}

void dt_patterns_count_row(DtPatterns patterns, const uint64_t *terms, uint32_t width,
                           uint64_t *counts)
{
    uint64_t hash = dt_hash_of_terms(terms, width);

    counts[dt_patterns_find(patterns, dt_pattern_of_row(hash))]++;
    for (uint32_t column = 0; column < width; column++) {
        counts[dt_patterns_find(patterns, dt_pattern_without(hash, terms[column]))]++;
        counts[dt_patterns_find(patterns, dt_pattern_alone(terms[column]))]++;
    }
}
