#include "engine/model/indval.h"

#include <math.h>

#include "engine/model/pruning.h"

/* A DtPresence, listed under its target instead of its site. */
typedef struct Occurrence {
    double amount;
    size_t site;
} Occurrence;

/* The sites of one leaf. */
typedef struct Group {
    double sites;
    int32_t node;

    /* Sums for the target that best_group is working on; 0 between its calls. */
    double amount;
    double occupied;
} Group;

typedef struct Analysis {
    Occurrence *occurrences;
    size_t *starts; /* each target's first occurrence, and then their count */
    Group *groups;
    int32_t *group_of_site; /* this is what is permuted */
    int32_t *occupied_groups;
} Analysis;

static int compare_sites(const void *a, const void *b, void *presences)
{
    const DtSite *first = a;
    const DtSite *second = b;

    if (first->node != second->node)
        return first->node - second->node;
    for (int32_t i = 0; i < first->count && i < second->count; i++) {
        const DtPresence *one = (const DtPresence *)presences + first->first + i;
        const DtPresence *other = (const DtPresence *)presences + second->first + i;

        if (one->target != other->target)
            return one->target - other->target;
        if (one->amount != other->amount)
            return one->amount < other->amount ? -1 : 1;
    }
    return first->count - second->count;
}

/* The sites are sorted by node, so the last one's number bounds the count of groups. */
static void form_groups(const DtHost *host, const DtCommunity *community, Analysis *analysis)
{
    const DtSite *sites = community->sites;
    size_t most = DT_MIN(community->site_count, (size_t)sites[community->site_count - 1].node);
    int32_t group = 0;

    analysis->groups = DT_NEW_ZEROED(host, Group, most);
    analysis->occupied_groups = DT_NEW(host, int32_t, most);
    analysis->group_of_site = DT_NEW(host, int32_t, community->site_count);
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
    for (int32_t target = 0; target < community->target_count; target++) {
        next[target] = analysis->starts[target];
        analysis->starts[target + 1] += analysis->starts[target];
    }
    for (size_t site = 0; site < community->site_count; site++) {
        dt_check_cancel(host);
        for (int32_t i = 0; i < community->sites[site].count; i++) {
            DtPresence presence = community->presences[community->sites[site].first + i];

            analysis->occurrences[next[presence.target]++] = (Occurrence){presence.amount, site};
        }
    }
}

/* Takes time in proportion to the target's occurrences, however many groups there are. */
static DtIndicator best_group(const DtHost *host, const Analysis *analysis, int32_t target)
{
    DtIndicator best = {0};
    int32_t occupied_count = 0;
    double sum_of_means = 0;

    dt_check_cancel(host);
    for (size_t i = analysis->starts[target]; i < analysis->starts[target + 1]; i++) {
        int32_t index = analysis->group_of_site[analysis->occurrences[i].site];
        Group *group = &analysis->groups[index];

        if (group->occupied == 0)
            analysis->occupied_groups[occupied_count++] = index;
        group->occupied++;
        group->amount += analysis->occurrences[i].amount;
    }
    for (int32_t i = 0; i < occupied_count; i++) {
        const Group *group = &analysis->groups[analysis->occupied_groups[i]];

        sum_of_means += group->amount / group->sites;
    }
    for (int32_t i = 0; i < occupied_count; i++) {
        Group *group = &analysis->groups[analysis->occupied_groups[i]];
        double specificity = group->amount / group->sites / sum_of_means;
        double value = specificity * (group->occupied / group->sites);

        if (value > best.value * (1 + DT_TOLERANCE))
            best = (DtIndicator){.value = value, .node = group->node};
        group->amount = group->occupied = 0;
    }
    return best;
}

static void shuffle(const DtHost *host, const DtPermutationTest *test, int32_t *items, size_t count)
{
    for (size_t last = count - 1; last > 0; last--) {
        size_t chosen = test->draw(test->generator, last);
        int32_t item = items[chosen];

        dt_check_cancel_at(host, last);
        items[chosen] = items[last];
        items[last] = item;
    }
}

DtIndicator *dt_indicators(const DtHost *host, DtCommunity *community,
                           const DtPermutationTest *test)
{
    DtIndicator *indicators = DT_NEW(host, DtIndicator, community->target_count);
    int32_t *as_extreme = DT_NEW_ZEROED(host, int32_t, community->target_count);
    Analysis analysis;

    DT_ASSERT(community->site_count > 0);
    test->sort(community->sites, community->site_count, sizeof(DtSite), compare_sites,
               community->presences);
    form_groups(host, community, &analysis);
    order_by_target(host, community, &analysis);
    for (int32_t target = 0; target < community->target_count; target++)
        indicators[target] = best_group(host, &analysis, target);

    for (int32_t i = 0; i < test->permutations; i++) {
        shuffle(host, test, analysis.group_of_site, community->site_count);
        for (int32_t target = 0; target < community->target_count; target++)
            as_extreme[target] += best_group(host, &analysis, target).value >=
                                  indicators[target].value * (1 - DT_TOLERANCE);
    }
    for (int32_t target = 0; target < community->target_count; target++)
        indicators[target].p_value =
            test->permutations > 0 ? (1.0 + as_extreme[target]) / (1.0 + test->permutations) : NAN;
    return indicators;
}
