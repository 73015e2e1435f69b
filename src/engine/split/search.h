/*
 * Choosing a node's splits, whichever way its rows are at hand. A method gives every feature its
 * best gain; the best features are then picked, and only they are asked where their split lies.
 */
#pragma once

#include "engine/split/scan.h"
#include "engine/split/subsets.h"
#include "engine/support/limits.h"

#define DT_MAX_FOUND DT_MAX(1 + DT_MAX_RIVALS, DT_MAX_SURROGATES)

/* What to look for. A criterion of agreement asks for surrogates. */
typedef struct DtQuestion {
    const DtCriterion *criterion;
    int wanted; /* how many splits, each on another feature */
    int64_t min_leaf;
    bool learn_missing;
    int32_t skipped_feature; /* or -1 */
    const bool *handicapped; /* by feature, or NULL for none */
    double design_effect;    /* see handicap.h */
} DtQuestion;

typedef struct DtSearch {
    const DtHost *host;
    DtQuestion question;

    /* The answer, best first. Its spans are in `split_levels`. */
    DtSplit found[DT_MAX_FOUND];
    int found_count;
    uint32_t *split_levels;
    size_t split_level_count; /* a search for surrogates adds to those of the chosen split */
    size_t split_level_capacity;

    int64_t *total; /* the node's sums, which the caller sets before a search */
    double impurity;
    double tolerance;
    double floor;         /* a score must be above it */
    double leading_score; /* the best so far */
    double *scores;       /* by feature: the best gain, less any handicap */

    DtSplit *level_splits; /* by feature, for categories */
    DtLevelTable level_table;
    DtSubsetScratch subset_scratch;
    int64_t *missing; /* room for a method's use */
    int64_t *observed;
    int64_t *left;
} DtSearch;

/* A threshold between two neighbouring values. */
typedef struct DtCutPoint {
    double gain;
    bool found; /* it was enough; the values are set only then */
    double lower;
    double upper;
} DtCutPoint;

/* One ordered feature in one node. */
typedef struct DtWalk {
    /* Tries its thresholds as dt_scan does. */
    DtCutPoint (*run)(const struct DtWalk *walk, DtTally *tally, double enough);
    DtSearch *search;
    void *method;
    uint32_t feature;
    const int64_t *missing; /* the sums of the rows that lack it, or NULL if none does */
} DtWalk;

/* Gives the walk that finds an ordered feature's split. */
typedef DtWalk (*DtWalkMaker)(DtSearch *search, void *method, uint32_t feature);

DtSearch *dt_search_create(const DtHost *host, const DtData *data);
void dt_search_begin(DtSearch *search);

/* For a walk's use: dt_scan over sorted entries, with the values around the stop. */
DtCutPoint dt_walk_entries(const DtWalk *walk, DtTally *tally, const DtEntry *entries,
                           uint32_t count, double enough);

/* Raises the feature's score to the best gain along the walk. */
void dt_search_ordered(const DtWalk *walk);

/* Scores a category whose levels are in `level_table`. `missing` is as in a DtWalk. */
void dt_search_levels(DtSearch *search, uint32_t feature, const int64_t *missing);

/* The score that a split must come near to matter to the answer, by the scores so far. */
double dt_search_bar(const DtSearch *search);

void dt_search_finish(DtSearch *search, DtWalkMaker make_walk, void *method);

/* Asks for a node's split, and forgets earlier answers. `design_effect` is left to the caller. */
static inline void dt_search_for_splits(DtSearch *search, const DtCriterion *criterion,
                                        const DtOptions *options, bool wants_rivals,
                                        const bool *handicapped)
{
    search->split_level_count = 0;
    search->question = (DtQuestion){
        .criterion = criterion,
        .wanted = wants_rivals ? 1 + DT_MAX_RIVALS : 1,
        .min_leaf = options->min_leaf,
        .learn_missing = options->missing == DT_MISSING_LEARN,
        .skipped_feature = -1,
        .handicapped = handicapped,
    };
}

/* Whether rows' losses had a say in the chosen split's larger child, which weight alone decides. */
static inline bool dt_search_misweighs_sides(const DtSearch *search)
{
    bool side_is_learned = search->question.learn_missing && search->found[0].saw_missing;

    return search->question.criterion->measure.altered_priors != NULL && !side_is_learned;
}

static inline bool dt_search_is_categorical(const DtSearch *search, uint32_t feature)
{
    return dt_is_categorical(search->question.criterion->data.features[feature].type);
}
