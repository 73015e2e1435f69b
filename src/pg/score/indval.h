/* Indicator values (Dufrene and Legendre 1997), and their permutation test. */
#pragma once

#include "engine/support/host.h"

/* A target that is above 0 in some row. Most species are absent from most sites. */
typedef struct DtPresence {
    double amount;
    int32 target;
} DtPresence;

typedef struct DtSite {
    size_t first; /* in DtCommunity.presences, where they are by rising target */
    int32 count;
    int32 node;
} DtSite;

typedef struct DtCommunity {
    DtSite *sites;
    size_t site_count;
    DtPresence *presences;
    size_t presence_count;
    int32 target_count;
} DtCommunity;

typedef struct DtIndicator {
    double value;
    double p_value; /* NaN without permutations */
    int32 node;     /* the first where the value is greatest; 0 for a target that is nowhere */
} DtIndicator;

/*
 * One for each target. Sorts the sites, so that the order in which they came changes nothing.
 * The working memory stays allocated in `host`, with the result.
 */
DtIndicator *dt_indicators(const DtHost *host, DtCommunity *community, int32 permutations,
                           uint64 seed);
