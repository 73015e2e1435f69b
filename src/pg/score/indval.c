#include "postgres.h"

#include <math.h>

#include "common/pg_prng.h"
#include "miscadmin.h"

#include "engine/model/pruning.h"
#include "pg/score/indval.h"

/* A DtPresence among those of its target. */
typedef struct Occurrence {
    double amount;
    size_t site;
} Occurrence;

/* The sites of one leaf. */
typedef struct Group {
    double sites;
    int32 node;

    /* For the target in hand; otherwise 0. */
    double amount;
    double occupied;
} Group;

typedef struct Analysis {
    Occurrence *occurrences;
    size_t *starts; /* each target's first occurrence, and then their count */
    Group *groups;
    int32 *group_of_site; /* this is what is permuted */
    int32 *occupied_groups;
} Analysis;

static int compare_sites(const void *a, const void *b, void *presences)
{
    const DtSite *first = a;
    const DtSite *second = b;

    if (first->node != second->node)
        return first->node - second->node;
    for (int32 i = 0; i < first->count && i < second->count; i++) {
        const DtPresence *one = (const DtPresence *)presences + first->first + i;
        const DtPresence *other = (const DtPresence *)presences + second->first + i;

        if (one->target != other->target)
            return one->target - other->target;
        if (one->amount != other->amount)
            return one->amount < other->amount ? -1 : 1;
    }
    return first->count - second->count;
}

/* The sites are in the order of their nodes. */
static void form_groups(const DtHost *host, const DtCommunity *community, Analysis *analysis)
{
    const DtSite *sites = community->sites;
    size_t most = Min(community->site_count, (size_t)sites[community->site_count - 1].node);
    int32 group = 0;

    analysis->groups = DT_NEW_ZEROED(host, Group, most);
    analysis->occupied_groups = DT_NEW(host, int32, most);
    analysis->group_of_site = DT_NEW(host, int32, community->site_count);
    for (size_t site = 0; site < community->site_count; site++) {
        group += site > 0 && sites[site].node != sites[site - 1].node;
        analysis->groups[group].node = sites[site].node;
        analysis->groups[group].sites++;
        analysis->group_of_site[site] = group;
    }
}

static void order_by_target(const DtHost *host, const DtCommunity *community, Analysis *analysis)
{
    size_t *next = DT_NEW(host, size_t, community->target_count);

    analysis->starts = DT_NEW_ZEROED(host, size_t, community->target_count + 1);
    analysis->occurrences = DT_NEW(host, Occurrence, community->presence_count);
    for (size_t i = 0; i < community->presence_count; i++)
        analysis->starts[community->presences[i].target + 1]++;
    for (int32 target = 0; target < community->target_count; target++) {
        next[target] = analysis->starts[target];
        analysis->starts[target + 1] += analysis->starts[target];
    }
    for (size_t site = 0; site < community->site_count; site++) {
        CHECK_FOR_INTERRUPTS();
        for (int32 i = 0; i < community->sites[site].count; i++) {
            DtPresence presence = community->presences[community->sites[site].first + i];

            analysis->occurrences[next[presence.target]++] = (Occurrence){presence.amount, site};
        }
    }
}

/* Takes time in proportion to the target's occurrences, however many groups there are. */
static DtIndicator best_group(const Analysis *analysis, int32 target)
{
    DtIndicator best = {0};
    int32 occupied_count = 0;
    double sum_of_means = 0;

    CHECK_FOR_INTERRUPTS();
    for (size_t i = analysis->starts[target]; i < analysis->starts[target + 1]; i++) {
        int32 index = analysis->group_of_site[analysis->occurrences[i].site];
        Group *group = &analysis->groups[index];

        if (group->occupied == 0)
            analysis->occupied_groups[occupied_count++] = index;
        group->occupied++;
        group->amount += analysis->occurrences[i].amount;
    }
    for (int32 i = 0; i < occupied_count; i++) {
        const Group *group = &analysis->groups[analysis->occupied_groups[i]];

        sum_of_means += group->amount / group->sites;
    }
    for (int32 i = 0; i < occupied_count; i++) {
        Group *group = &analysis->groups[analysis->occupied_groups[i]];
        double specificity = group->amount / group->sites / sum_of_means;
        double value = specificity * (group->occupied / group->sites);

        if (value > best.value * (1 + DT_TOLERANCE))
            best = (DtIndicator){.value = value, .node = group->node};
        group->amount = group->occupied = 0;
    }
    return best;
}

static void shuffle(int32 *items, size_t count, pg_prng_state *random)
{
    for (size_t last = count - 1; last > 0; last--) {
        size_t chosen = pg_prng_uint64_range(random, 0, last);
        int32 item = items[chosen];

        CHECK_FOR_INTERRUPTS();
        items[chosen] = items[last];
        items[last] = item;
    }
}

DtIndicator *dt_indicators(const DtHost *host, DtCommunity *community, int32 permutations,
                           uint64 seed)
{
    DtIndicator *indicators = DT_NEW(host, DtIndicator, community->target_count);
    int32 *reached = DT_NEW_ZEROED(host, int32, community->target_count);
    Analysis analysis;
    pg_prng_state random;

    qsort_interruptible(community->sites, community->site_count, sizeof(DtSite), compare_sites,
                        community->presences);
    form_groups(host, community, &analysis);
    order_by_target(host, community, &analysis);
    for (int32 target = 0; target < community->target_count; target++)
        indicators[target] = best_group(&analysis, target);

    pg_prng_seed(&random, seed);
    for (int32 i = 0; i < permutations; i++) {
        shuffle(analysis.group_of_site, community->site_count, &random);
        for (int32 target = 0; target < community->target_count; target++)
            reached[target] += best_group(&analysis, target).value >=
                               indicators[target].value * (1 - DT_TOLERANCE);
    }
    for (int32 target = 0; target < community->target_count; target++)
        indicators[target].p_value =
            permutations > 0 ? (1.0 + reached[target]) / (1.0 + permutations) : NAN;
    return indicators;
}
