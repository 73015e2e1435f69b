/*
 * Indicator values (Dufrene and Legendre 1997), and their permutation test. Rows are sites, and
 * targets are species. A species' value in a leaf is its mean there over the sum of its means in
 * all leaves, times the share of the leaf's sites that have it.
 */
#pragma once

#include "engine/support/host.h"

/* A target that is above 0 in some row. Most species are absent from most sites. */
typedef struct DtPresence {
    double amount;
    int32_t target;
} DtPresence;

typedef struct DtSite {
    size_t first; /* its run of DtCommunity.presences, in order of target */
    int32_t count;
    int32_t node; /* the number of its leaf, from 1 */
} DtSite;

typedef struct DtCommunity {
    DtSite *sites;
    size_t site_count;
    DtPresence *presences;
    size_t presence_count;
    int32_t target_count;
} DtCommunity;

typedef struct DtIndicator {
    double value;
    double p_value; /* NaN without permutations */
    int32_t node;   /* the first where the value is greatest; 0 for a target that is nowhere */
} DtIndicator;

typedef struct DtPermutationTest {
    int32_t permutations;
    void *generator;
    uint64_t (*draw)(void *generator, uint64_t most); /* uniformly, from 0 to `most` */

    /* Like qsort_r, but it checks for cancellation. */
    void (*sort)(void *items, size_t count, size_t size,
                 int (*compare)(const void *, const void *, void *), void *argument);
} DtPermutationTest;

/*
 * One for each target. Sorts the sites, so that the order in which they came changes nothing.
 * The working memory stays allocated in `host`, with the result.
 */
DtIndicator *dt_indicators(const DtHost *host, DtCommunity *community,
                           const DtPermutationTest *test);
